# The nightly posting run: yesterday's accounts and today's transactions make today's accounts.
job: bank-update

parameters:
  data: . # The folder that `bline gen bank` filled.

files:
  master:
    path: ${data}/master.dat
    layout: account.cpy
    key: ACCOUNT-NUMBER
  trans:
    path: ${data}/trans.dat
    layout: posting.cpy
    key: ACCOUNT-NUMBER
  new-master:
    like: master
    path: ${data}/new-master.dat
  rejects:
    like: trans
    path: ${data}/rejects.dat

steps:
  - name: post
    update:
      master: master
      transactions: trans
      output: new-master
      rejects: rejects
    reject-limit: 1%
    totals: [PAID-IN, PAID-OUT, INTEREST-LAPSED]
    # Adding an account that exists, or touching one that does not, is rejected without a rule.
    on-transaction: |
      EVALUATE TRUE
        WHEN IS-CHANGE
          ADD AMOUNT TO BALANCE PAID-IN
        WHEN IS-ADD
          INSERT MASTER
          MOVE NEW-HOLDER TO HOLDER
          SET IS-ACTIVE IS-STANDARD TO TRUE
          ADD AMOUNT TO BALANCE PAID-IN
        WHEN IS-DELETE
          ADD BALANCE TO PAID-OUT
          ADD INTEREST-DUE TO INTEREST-LAPSED
          DELETE MASTER
        WHEN OTHER
          REJECT "ACTION" "The action is not A, C or D"
      END-EVALUATE
    checks:
      - SUM(BALANCE OF NEW-MASTER) = SUM(BALANCE OF MASTER) + PAID-IN - PAID-OUT
      - SUM(INTEREST-DUE OF NEW-MASTER) = SUM(INTEREST-DUE OF MASTER) - INTEREST-LAPSED
