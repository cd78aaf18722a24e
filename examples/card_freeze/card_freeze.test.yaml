route: card_freeze
goal: { customer_id: customer-1, date_of_birth: '1990-04-12', card_id: card-1, reason: lost }
scenarios:
  - name: the card is frozen once someone approves
    replies:
      identity: &verified { body: { verdict: verified, message: Verified. } }
      limits: &allowed { body: { verdict: allowed, message: Allowed. } }
      freeze: { body: { message: Frozen. } }
      respond: { answer: Your card is frozen. }
    moves:
      - { move: approve, by: requester, roles: [approver], refused: FORBIDDEN }
      - { move: approve, by: approver-a, roles: [approver] }
    expect:
      status: completed
      path: [identity, limits, approve, freeze, respond]
      requests:
        freeze: { url: POST /cards/card-1/freeze, body: { card_id: card-1, reason: lost } }

  - name: a caller who fails the identity check gets no further
    replies:
      identity: { body: { verdict: mismatch, message: No such customer. } }
    expect: { status: rejected, path: [identity], rejected_by: identity }

  - name: a card that the customer may not freeze stays as it is
    replies:
      identity: *verified
      limits: { body: { verdict: denied, message: The card is closed. } }
    expect: { status: rejected, path: [identity, limits], rejected_by: limits }

  - name: an approver can say no
    replies:
      identity: *verified
      limits: *allowed
    moves:
      - { move: reject, by: approver-a, roles: [approver] }
    expect: { status: rejected, rejected_by: freeze, requests: { freeze: [] } }
