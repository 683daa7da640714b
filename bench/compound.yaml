# Interest by a fractional power, which costs far more than reading and writing: a job in which the rules dominate.
job: compound

parameters:
  data: .

files:
  master:  { path: "${data}/master.dat", layout: ../docs/examples/bank/account.cpy, key: ACCOUNT-NUMBER }
  accrued: { path: "${data}/accrued-master.dat", like: master }

steps:
  - name: accrue
    update: { master: master, output: accrued }
    on-master: |
      COMPUTE INTEREST-DUE ROUNDED = INTEREST-DUE + BALANCE * ((1.02 + BALANCE / 100000000) ** (1 / 365) - 1)
