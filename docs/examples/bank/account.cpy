      * One account: 100 bytes, in order of account number.
       01  ACCOUNT-MASTER.
           05  ACCOUNT-NUMBER          PIC X(10).
           05  HOLDER                  PIC X(30).
           05  BALANCE                 PIC S9(11)V9(2) PACKED-DECIMAL.
           05  ACCOUNT-STATUS          PIC X.
               88  IS-ACTIVE           VALUE "A".
               88  IS-CLOSED           VALUE "C".
           05  ACCOUNT-TYPE            PIC X.
               88  IS-STANDARD         VALUE "S".
               88  IS-PREMIUM          VALUE "P".
           05  INTEREST-DUE            PIC S9(9)V9(2) PACKED-DECIMAL.
           05  FILLER                  PIC X(45).
