# A day's interest for each active account with money in it, to the nearest cent.
job: bank-interest

parameters:
  data: . # The folder that `bline gen bank` filled.

files:
  master:
    path: ${data}/master.dat
    layout: account.cpy
    key: ACCOUNT-NUMBER
  accrued:
    like: master
    path: ${data}/accrued-master.dat

steps:
  - name: accrue
    # With no transactions, an update visits each master once.
    update:
      master: master
      output: accrued
    totals: [INTEREST-EARNED]
    working: |
      01 YEARLY-RATE  PIC V9(4).
      01 DAY-INTEREST PIC S9(9)V9(2).
    on-master: |
      IF IS-ACTIVE AND BALANCE > ZERO
        EVALUATE TRUE
          WHEN IS-PREMIUM
            MOVE 0.0200 TO YEARLY-RATE
          WHEN BALANCE >= 50000
            MOVE 0.0150 TO YEARLY-RATE
          WHEN BALANCE >= 10000
            MOVE 0.0100 TO YEARLY-RATE
          WHEN OTHER
            MOVE 0.0050 TO YEARLY-RATE
        END-EVALUATE
        COMPUTE DAY-INTEREST ROUNDED = BALANCE * YEARLY-RATE / 365
        ADD DAY-INTEREST TO INTEREST-DUE INTEREST-EARNED
      END-IF
    checks:
      - SUM(INTEREST-DUE OF ACCRUED) = SUM(INTEREST-DUE OF MASTER) + INTEREST-EARNED
