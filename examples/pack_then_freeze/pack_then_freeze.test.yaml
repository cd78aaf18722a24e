route: pack_then_freeze
goal: { customer_id: customer-1, date_of_birth: '1990-04-12', card_id: card-1, reason: lost }
scenarios:
  - name: the card is frozen once someone approves
    replies:
      prefetch: &terms { body: { chunks: [{ id: lost-card, text: It is replaced free. }] } }
      identity: &verified { body: { verdict: verified, message: Verified. } }
      limits: &allowed { body: { verdict: allowed, message: Allowed. } }
      freeze: { body: { message: Frozen. } }
      respond: { answer: Your card is frozen. }
    moves:
      - { move: approve, by: requester, roles: [approver], refused: FORBIDDEN }
      - { move: approve, by: approver-a, roles: [approver] }
    expect:
      status: completed
      path: [prefetch, identity, limits, approve, freeze, respond]
      requests:
        freeze: { url: POST /cards/card-1/freeze, body: { card_id: card-1, reason: lost } }

  - name: a caller who fails the identity check gets no further
    replies:
      prefetch: *terms
      identity: { body: { verdict: mismatch, message: No such customer. } }
    expect: { status: rejected, path: [prefetch, identity], rejected_by: identity }

  - name: a card that the customer may not freeze stays as it is
    replies:
      prefetch: *terms
      identity: *verified
      limits: { body: { verdict: denied, message: The card is closed. } }
    expect: { status: rejected, path: [prefetch, identity, limits], rejected_by: limits }

  - name: an approver can say no
    replies:
      prefetch: *terms
      identity: *verified
      limits: *allowed
    moves:
      - { move: reject, by: approver-a, roles: [approver] }
    expect: { status: rejected, rejected_by: freeze, requests: { freeze: [] } }
