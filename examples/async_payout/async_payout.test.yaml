route: async_payout
goal: { reference: invoice-1, customer_id: customer-1, beneficiary: payee-1, amount: 75.50 }
scenarios:
  - name: a callback finishes the payout without waiting for the next poll
    replies: &settles
      debit: &debited { body: { debit_id: debit-1 } }
      send: &accepted { body: { payout_id: p-1 } }
      track: [&pending { body: { status: pending } }, { body: { status: settled } }]
    moves:
      - &approve { move: approve, by: approver-a, roles: [payout-approver] }
      - &callback { signal: payout_changed, key: p-1 }
    expect: &settled { status: completed, result: { status: settled, paid: 75.50 } }

  - name: with no callback, a poll finishes it
    replies: *settles
    moves: [*approve, { wait: 5m }]
    expect: *settled

  - name: a payout that is declined after it was accepted gives the money back
    replies:
      <<: *settles
      track: [*pending, { body: { status: declined } }]
      give_back: &ok { body: {} }
    moves: [*approve, *callback]
    expect: &declined
      status: completed
      result: { status: declined, paid: 0 }
      requests: { give_back: { url: POST /debits/debit-1/reverse } }

  - name: a payout that is declined at once gives the money back
    replies:
      { debit: *debited, send: { fail: refused, code: HTTP_422, status: 422 }, give_back: *ok }
    moves: [*approve]
    expect: *declined

  - name: a duplicate is no decline, and only its own debit is given back
    replies:
      { debit: *debited, send: { fail: refused, code: HTTP_409, status: 409 }, give_back: *ok }
    moves: [*approve]
    expect: { <<: *declined, result: { status: duplicate, paid: 0 } }

  - name: a payout whose reply is lost is looked up, and not taken for a duplicate
    replies:
      <<: *settles
      send: { fail: no_reply }
      send.reconcile: { body: { done: true, output: { payout_id: p-1 } } }
    moves: [*approve, *callback]
    expect: *settled

  - name: a payout that stays pending goes to an operator, and nothing is given back
    replies: &staysPending { debit: *debited, send: *accepted, track: *pending }
    moves: [*approve, { wait: 2d }]
    expect: { status: waiting, failure: WAIT_TIMEOUT, requests: { debit.compensate: [] } }

  - name: a cancel gives nothing back while the payout may still settle
    replies: *staysPending
    moves: [*approve, { action: cancel, by: operator-1, roles: [operator] }]
    expect: { status: waiting, failure: CANCEL_REQUESTED, requests: { debit.compensate: [] } }

  - name: a rejected payout gives the money back
    replies: &undone { debit: *debited, debit.compensate: *ok }
    moves: [{ <<: *approve, move: reject }]
    expect: &rejected
      status: rejected
      requests: { send: [], debit.compensate: { url: POST /debits/debit-1/reverse } }

  - name: a payout that nobody approves in a day gives the money back
    replies: *undone
    moves: [{ wait: 1d }]
    expect: *rejected

  - name: too low a balance pays nothing
    replies: { debit: { fail: refused, code: HTTP_402, status: 402 } }
    expect: { status: rejected, rejected_by: debit }
