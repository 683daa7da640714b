      * docs/examples/bank/update.yaml as a classic balanced line. It
      * works in the current folder and prints one control total, the
      * net amount paid in. It trusts its inputs' order and digits.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. BANK-UPDATE.

       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT OLD-FILE     ASSIGN TO "master.dat".
           SELECT POSTING-FILE ASSIGN TO "trans.dat".
           SELECT NEW-FILE     ASSIGN TO "cobol-new-master.dat".
           SELECT REJECT-FILE  ASSIGN TO "cobol-rejects.dat".

       DATA DIVISION.
       FILE SECTION.
       FD  OLD-FILE.
       01  OLD-RECORD.
           05  OLD-NUMBER              PIC X(10).
           05  FILLER                  PIC X(90).
       FD  POSTING-FILE.
           COPY "posting.cpy"
               REPLACING ACCOUNT-NUMBER BY POSTING-NUMBER.
       FD  NEW-FILE.
           COPY "account.cpy".
       FD  REJECT-FILE.
       01  REJECT-RECORD               PIC X(100).

       WORKING-STORAGE SECTION.
       01  FILLER                      PIC X VALUE "Y".
           88  HAS-OLD                 VALUE "Y" FALSE "N".
       01  FILLER                      PIC X VALUE "Y".
           88  HAS-POSTING             VALUE "Y" FALSE "N".
       01  FILLER                      PIC X.
           88  HAS-ACCOUNT             VALUE "Y" FALSE "N".
       01  PAID-IN                     PIC S9(16)V99 COMP-5 VALUE 0.
       01  PAID-IN-SHOWN               PIC -(16)9.99.

       PROCEDURE DIVISION.
       MAIN-LINE.
           OPEN INPUT OLD-FILE POSTING-FILE
           OPEN OUTPUT NEW-FILE REJECT-FILE
           PERFORM READ-OLD
           PERFORM READ-POSTING
           PERFORM DO-ONE-NUMBER UNTIL NOT (HAS-OLD OR HAS-POSTING)
           CLOSE OLD-FILE POSTING-FILE NEW-FILE REJECT-FILE
           MOVE PAID-IN TO PAID-IN-SHOWN
           DISPLAY PAID-IN-SHOWN
           GOBACK.

       DO-ONE-NUMBER.
           IF HAS-POSTING
                   AND (NOT HAS-OLD OR POSTING-NUMBER < OLD-NUMBER)
               MOVE POSTING-NUMBER TO ACCOUNT-NUMBER
               SET HAS-ACCOUNT TO FALSE
           ELSE
               MOVE OLD-RECORD TO ACCOUNT-MASTER
               SET HAS-ACCOUNT TO TRUE
               PERFORM READ-OLD
           END-IF
           PERFORM APPLY-POSTING
               UNTIL NOT HAS-POSTING OR POSTING-NUMBER > ACCOUNT-NUMBER
           IF HAS-ACCOUNT
               WRITE ACCOUNT-MASTER
           END-IF.

       APPLY-POSTING.
           EVALUATE TRUE
               WHEN IS-CHANGE AND HAS-ACCOUNT
                   ADD AMOUNT TO BALANCE PAID-IN
               WHEN IS-ADD AND NOT HAS-ACCOUNT
                   PERFORM OPEN-ACCOUNT
               WHEN IS-DELETE AND HAS-ACCOUNT
                   SET HAS-ACCOUNT TO FALSE
               WHEN OTHER
                   WRITE REJECT-RECORD FROM POSTING
           END-EVALUATE
           PERFORM READ-POSTING.

       OPEN-ACCOUNT.
           INITIALIZE ACCOUNT-MASTER WITH FILLER
           MOVE POSTING-NUMBER TO ACCOUNT-NUMBER
           MOVE NEW-HOLDER TO HOLDER
           ADD AMOUNT TO BALANCE PAID-IN
           SET IS-ACTIVE IS-STANDARD HAS-ACCOUNT TO TRUE.

       READ-OLD.
           READ OLD-FILE AT END SET HAS-OLD TO FALSE.

       READ-POSTING.
           READ POSTING-FILE AT END SET HAS-POSTING TO FALSE.
