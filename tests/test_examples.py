"""The bank example gives the bytes and totals of the COBOL programs that do the same work."""

import filecmp
import json
import shutil
import subprocess
from decimal import Decimal

import pytest
from conftest import ROOT

BANK = ROOT / "docs" / "examples" / "bank"
# Return code, outputs, and the total that the COBOL program prints.
JOBS = {
    "update": (4, ["new-master.dat", "rejects.dat"], "PAID-IN"),
    "interest": (0, ["accrued-master.dat"], "INTEREST-EARNED"),
}


@pytest.fixture(scope="module", params=JOBS)
def program(request, tmp_path_factory):
    if not shutil.which("cobc"):
        pytest.skip("GnuCOBOL is not installed")
    path = tmp_path_factory.mktemp("cobol") / request.param
    source = ROOT / "bench" / "peers" / f"{request.param}.cob"
    subprocess.run(["cobc", "-x", "-I", BANK, "-o", path, source], check=True)
    return path


@pytest.mark.parametrize("hot_percent", [0, 50])
def test_same_bytes_as_cobol(bline, tmp_path, program, hot_percent):
    return_code, outputs, total = JOBS[program.name]
    made = bline("gen", "bank", "--accounts=45K", "--transactions=60K", f"--hot-key={hot_percent}", tmp_path)
    assert made.returncode == 0, made.stderr
    printed = subprocess.run([program], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    report = tmp_path / "report.json"
    result = bline("run", BANK / f"{program.name}.yaml", f"--set=data={tmp_path}", "--report", report)
    assert result.returncode == return_code, result.stderr
    for name in outputs:
        assert filecmp.cmp(tmp_path / name, tmp_path / f"cobol-{name}", shallow=False), name
    assert Decimal(json.loads(report.read_text())["steps"][0]["totals"][total]) == Decimal(printed)
