      * One transaction: 100 bytes, in order of account number and,
      * within an account, in the order in which they happened.
       01  POSTING.
           05  ACCOUNT-NUMBER          PIC X(10).
           05  ACTION                  PIC X.
               88  IS-ADD              VALUE "A".
               88  IS-CHANGE           VALUE "C".
               88  IS-DELETE           VALUE "D".
           05  AMOUNT                  PIC S9(11)V9(2) PACKED-DECIMAL.
           05  NEW-HOLDER              PIC X(30).
           05  FILLER                  PIC X(52).
