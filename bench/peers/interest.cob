      * docs/examples/bank/interest.yaml, a record at a time. It works
      * in the current folder and prints the interest earned.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. BANK-INTEREST.

       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT OLD-FILE ASSIGN TO "master.dat".
           SELECT NEW-FILE ASSIGN TO "cobol-accrued-master.dat".
       I-O-CONTROL.
           SAME RECORD AREA FOR OLD-FILE NEW-FILE.

       DATA DIVISION.
       FILE SECTION.
       FD  OLD-FILE.
           COPY "account.cpy".
       FD  NEW-FILE.
       01  NEW-RECORD                  PIC X(100).

       WORKING-STORAGE SECTION.
       01  YEARLY-RATE                 PIC V9(4) COMP-5.
       01  DAY-INTEREST                PIC S9(9)V99 COMP-5.
       01  EARNED                      PIC S9(16)V99 COMP-5 VALUE 0.
       01  EARNED-SHOWN                PIC -(16)9.99.

       PROCEDURE DIVISION.
       MAIN-LINE.
           OPEN INPUT OLD-FILE
           OPEN OUTPUT NEW-FILE
           PERFORM FOREVER
               READ OLD-FILE AT END EXIT PERFORM END-READ
               IF IS-ACTIVE AND BALANCE > ZERO
                   PERFORM ACCRUE
               END-IF
               WRITE NEW-RECORD
           END-PERFORM
           CLOSE OLD-FILE NEW-FILE
           MOVE EARNED TO EARNED-SHOWN
           DISPLAY EARNED-SHOWN
           GOBACK.

       ACCRUE.
           EVALUATE TRUE
               WHEN IS-PREMIUM
                   MOVE 0.0200 TO YEARLY-RATE
               WHEN BALANCE < 10000
                   MOVE 0.0050 TO YEARLY-RATE
               WHEN BALANCE < 50000
                   MOVE 0.0100 TO YEARLY-RATE
               WHEN OTHER
                   MOVE 0.0150 TO YEARLY-RATE
           END-EVALUATE
           COMPUTE DAY-INTEREST ROUNDED = BALANCE * YEARLY-RATE / 365
           ADD DAY-INTEREST TO INTEREST-DUE EARNED.
