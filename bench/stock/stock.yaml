# Stock at average cost. It has as little as it can in common with the bank, so that speed won by tuning for
# the bank alone shows up here as missing.
job: stock

parameters:
  data: .

files:
  items:     { path: "${data}/items.dat", layout: item.cpy, key: [DEPOT, PART], encoding: cp037 }
  movements: { path: "${data}/movements.dat", layout: movement.cpy, key: [DEPOT, PART], encoding: cp037 }
  new-items: { path: "${data}/new-items.dat", like: items }
  refused:   { path: "${data}/refused.dat", like: movements }

steps:
  - name: move-stock
    update: { master: items, transactions: movements, output: new-items, rejects: refused }
    reject-limit: 1%
    totals: [RECEIVED, ISSUED]
    on-transaction: |
      IF IS-RECEIPT
        COMPUTE UNIT-COST ROUNDED = (ON-HAND * UNIT-COST + QUANTITY * PRICE) / (ON-HAND + QUANTITY)
        ADD QUANTITY TO ON-HAND RECEIVED
      ELSE
        IF QUANTITY > ON-HAND
          REJECT "SHORT" "Not enough in stock"
        END-IF
        SUBTRACT QUANTITY FROM ON-HAND
        ADD QUANTITY TO ISSUED
      END-IF
      MOVE MOVED-ON TO LAST-MOVED
    on-master: |
      COMPUTE STOCK-VALUE = ON-HAND * UNIT-COST
      IF ON-HAND < REORDER-LEVEL
        SET IS-LOW TO TRUE
      ELSE
        SET IS-AMPLE TO TRUE
      END-IF
    checks:
      - SUM(ON-HAND OF NEW-ITEMS) = SUM(ON-HAND OF ITEMS) + RECEIVED - ISSUED
