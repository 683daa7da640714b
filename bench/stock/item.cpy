      * One part in one depot: 128 bytes.
       01  STOCK-ITEM.
           05  DESCRIPTION             PIC X(40).
           05  DEPOT                   PIC 9(4).
           05  PART                    PIC S9(9) COMP-3.
           05  ON-HAND                 PIC S9(7).
           05  UNIT-COST               PIC 9(5)V99.
           05  STOCK-VALUE             PIC S9(11)V99.
           05  LAST-MOVED              PIC 9(8).
           05  REORDER-LEVEL           PIC 9(5).
           05  SUPPLY                  PIC X.
               88  IS-LOW              VALUE "L".
               88  IS-AMPLE            VALUE "A".
           05  FILLER                  PIC X(38).
