      * Parts arriving at a depot or leaving it: 80 bytes.
       01  MOVEMENT.
           05  DEPOT                   PIC 9(4).
           05  PART                    PIC S9(9) COMP.
           05  MOVED-ON                PIC 9(8).
           05  DIRECTION               PIC X.
               88  IS-RECEIPT          VALUE "R".
           05  QUANTITY                PIC S9(5).
           05  PRICE                   PIC 9(5)V99.
           05  FILLER                  PIC X(51).
