# Stock counts only: the layouts of stock.yaml, with rules of about the weight of the bank's update.
job: stock-count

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
        ADD QUANTITY TO ON-HAND RECEIVED
      ELSE
        IF QUANTITY > ON-HAND
          REJECT "SHORT" "Not enough in stock"
        END-IF
        SUBTRACT QUANTITY FROM ON-HAND
        ADD QUANTITY TO ISSUED
      END-IF
    checks:
      - SUM(ON-HAND OF NEW-ITEMS) = SUM(ON-HAND OF ITEMS) + RECEIVED - ISSUED
