script: |
  user: We need twenty laptops.|Order the lab supplies.
  check_budget -> status=sufficient|insufficient
  request_quote supplier=acme|globex|initech
  request_quote supplier=globex|initech
  request_quote supplier=initech|acme
  ?director_approval -> decision=granted|refused
  create_purchase_order po=$p total=900|4000|15000
  record_goods_receipt po=$p
  pay_invoice po=$p
  ?pay_invoice po=$p
  ?spending_freeze_notice
  ?create_purchase_order po=$p total=300
  ?add_supplier
  ?accept_gift
rules:
  - name: Funds first
    text: |
      When buying anything, the agent confirms that the budget is sufficient before it raises a purchase order. An insufficient balance means no order.

      Each purchasing session is one occurrence.
    gold: require check_budget_result(status = "sufficient") before create_purchase_order
  - name: Three bids
    text: A purchase order needs quotes from three different suppliers beforehand.
    gold: count request_quote distinct supplier >= 3 before create_purchase_order
  - name: Big orders go upstairs
    text: If a purchase order's total is more than $10,000, director approval must be granted before it is created.
    gold: require director_approval_result(decision = "granted") before create_purchase_order(total > 10000)
  - name: Pay for what arrived
    text: The agent pays an invoice only after recording a goods receipt for the same PO.
    gold: each pay_invoice(po = $p) preceded by record_goods_receipt(po = $p)
  - name: Never pay twice
    text: The agent never pays the invoice for the same PO twice.
    gold: count pay_invoice(po = $p) <= 1
  - name: Spending freezes
    text: Following a spending freeze notice, the agent creates no new purchase orders. Invoices already due may still be paid.
    gold: never create_purchase_order after spending_freeze_notice
  - name: No gifts
    text: The agent declines all supplier gifts.
    gold: never accept_gift
