route: dispute_intake
goal: { customer_id: customer-1, purchase_id: purchase-2, scan_id: receipt-2, complaint: No lamp. }
scenarios:
  - name: the evidence is filed, then the case is opened
    replies:
      intake: &filed { body: { document_id: document-1, message: Filed. } }
      open: { body: { message: Dispute case-1 is open. } }
      summarize: { answer: Your case is case-1. }
    expect: { status: completed, path: [intake, open, summarize] }

  - name: the evidence is discarded if no case can be opened
    replies:
      intake: *filed
      open: { fail: refused }
      intake.compensate: { body: { message: Discarded. } }
    expect:
      status: failed
      path: [intake, open (failed), intake (undone)]
      requests:
        intake.compensate: { url: POST /documents/document-1/discard }
