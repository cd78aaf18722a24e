route: purchase_refund
goal: { customer_id: customer-1, scan_id: receipt-1 }
scenarios:
  - name: two people approve, and the bank's own figure is paid
    replies:
      ocr: &receipt { body: { text: 'Harbour Books, 2026-03-02, total 42.50' } }
      extract_fields: &fields
        answer: { merchant: Harbour Books, amount: 42.50, date: '2026-03-02' }
      match_purchase: &matched
        body: { verdict: matched, purchase_id: purchase-1, message: Matched. }
      eligibility: &eligible { body: { verdict: eligible, amount: 40.10, message: In part. } }
      post_refund: { body: { message: Refunded. } }
      confirm: { answer: We refunded 40.10. }
    moves: &approvals
      - { move: approve, by: approver-a, roles: [refund-approver] }
      - { move: approve, by: approver-b, roles: [refund-approver] }
    expect:
      status: completed
      path: [ocr, extract_fields, match_purchase, eligibility, approve, post_refund, confirm]
      requests:
        post_refund: { url: POST /refunds, body: { purchase_id: purchase-1, amount: 40.10 } }

  - name: a refund whose reply is lost is looked up, not sent again
    replies:
      ocr: *receipt
      extract_fields: *fields
      match_purchase: *matched
      eligibility: *eligible
      post_refund: { fail: no_reply }
      post_refund.reconcile: { body: { done: true, output: { message: Refunded. } } }
      confirm: { answer: We refunded 40.10. }
    moves: *approvals
    expect:
      status: completed
      requests:
        post_refund: { url: POST /refunds }

  - name: a purchase that was refunded in the meantime is declined
    replies:
      ocr: *receipt
      extract_fields: *fields
      match_purchase: *matched
      eligibility: *eligible
      post_refund: { fail: refused, code: HTTP_409 }
    moves: *approvals
    expect: { status: rejected, rejected_by: post_refund }

  - name: a receipt that matches no purchase is declined
    replies:
      ocr: *receipt
      extract_fields: *fields
      match_purchase: { body: { verdict: no_match, message: No such purchase. } }
    expect: { status: rejected, rejected_by: match_purchase }

  - name: a final sale is declined
    replies:
      ocr: *receipt
      extract_fields: *fields
      match_purchase: *matched
      eligibility: { body: { verdict: ineligible, amount: 0, message: A final sale. } }
    expect: { status: rejected, rejected_by: eligibility }

  - name: one rejection outweighs an approval
    replies: &up_to_approval
      ocr: *receipt
      extract_fields: *fields
      match_purchase: *matched
      eligibility: *eligible
    moves:
      - { move: approve, by: approver-a, roles: [refund-approver] }
      - { move: reject, by: approver-b, roles: [refund-approver] }
    expect: { status: rejected, rejected_by: post_refund }

  - name: one person approving twice is not enough, however long it waits
    replies: *up_to_approval
    moves:
      - { move: approve, by: approver-a, roles: [refund-approver] }
      - { move: approve, by: approver-a, roles: [refund-approver] }
      - wait: 2d
    expect: { status: rejected, rejected_by: post_refund }
