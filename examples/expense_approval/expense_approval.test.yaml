route: expense_approval
goal: { employee_id: employee-1, category: travel, amount_cents: 18420 }
scenarios:
  - name: a claim at the limit is paid at once
    goal: { employee_id: employee-1, category: travel, amount_cents: 5000 }
    replies:
      check_policy: &covered { body: { covered: true, receipt_above_cents: 5000, message: Yes. } }
      pay: &paid { body: { reference: payment-1 } }
    expect:
      status: completed
      path: [check_policy, small_claim, pay]
      result: { reference: payment-1 }
      requests:
        pay:
          url: bank.v1.Ledger/PayExpense
          body: { employee_id: employee-1, amount_cents: 5000 }

  - name: a larger claim needs a receipt that satisfies a manager
    replies:
      check_policy: *covered
      attach_receipt: [{ body: { text: 'Amount: 42.50' } }, { body: { text: 'Amount: 184.20' } }]
      pay: *paid
    moves:
      - { move: attach_receipt, arguments: { scan_id: receipt-1 } }
      - { move: send_back, by: manager-1, roles: [manager] }
      - { move: attach_receipt, arguments: { scan_id: receipt-4 } }
      - { move: approve, refused: ACTOR_MISMATCH }
      - { move: approve, by: manager-1, roles: [manager] }
    expect:
      status: completed
      path: [check_policy, large_claim, attach_receipt, send_back, attach_receipt, approve, pay]

  - name: a manager can decline
    replies:
      check_policy: *covered
      attach_receipt: { body: { text: 'Amount: 42.50' } }
    moves:
      - { move: attach_receipt, arguments: { scan_id: receipt-1 } }
      - { move: decline, by: manager-1, roles: [manager] }
    expect: { status: rejected, state: declined }

  - name: the claimant can withdraw
    replies: { check_policy: *covered }
    moves: [{ move: withdraw }]
    expect: { status: rejected, path: [check_policy, large_claim, withdraw] }

  - name: a category outside the policy is declined
    replies:
      check_policy: { body: { covered: false, receipt_above_cents: 0, message: No. } }
    expect: { status: rejected, path: [check_policy, not_covered] }
