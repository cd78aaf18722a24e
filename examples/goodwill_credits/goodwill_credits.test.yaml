route: goodwill_credits
goal:
  incident: Card payments were down.
  credits: [{ customer_id: customer-1, amount: 10 }, { customer_id: customer-0, amount: 25 }]
scenarios:
  - name: after a correction, only the customer who was missed is credited
    replies:
      credit:
        - &first { body: { message: Credited customer-1. } }
        - &unknown { fail: refused, code: HTTP_404 }
        - { body: { message: Credited customer-2. } }
      report: { answer: Both customers were credited. }
    moves:
      - &approval { move: approve, by: approver-a, roles: [credit-approver] }
      - move: approve
        by: clerk-1
        roles: [back-office]
        arguments:
          credits:
            - { customer_id: customer-1, amount: 10 }
            - { customer_id: customer-2, amount: 25 }
      - *approval
    expect:
      status: completed
      requests:
        credit:
          - { url: POST /customers/customer-1/credits }
          - { url: POST /customers/customer-0/credits }
          - { url: POST /customers/customer-2/credits }
        report:
          prompt_has: [Credited customer-1., Credited customer-2.]
          prompt_lacks: [customer-0]

  - name: the back office can give up on a list
    replies: { credit: [*first, *unknown] }
    moves:
      - *approval
      - { move: reject, by: clerk-1, roles: [back-office] }
    expect: { status: rejected, rejected_by: correct }

  - name: nobody is credited without an approval
    moves:
      - { move: reject, by: approver-a, roles: [credit-approver] }
    expect: { status: rejected, rejected_by: credit, requests: { credit: [] } }
