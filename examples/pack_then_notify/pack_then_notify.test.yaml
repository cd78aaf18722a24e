route: pack_then_notify
goal: { customer_id: customer-1, message: Your rate changes in June. }
scenarios:
  - name: the terms are fetched before the message is sent
    replies:
      prefetch: { body: { chunks: [{ id: rate-changes, text: We give two months of notice. }] } }
      notify: { body: { message: Delivered. } }
      respond: { answer: Delivered. They are owed two months of notice. }
    expect: { status: completed, path: [prefetch, notify, respond] }

  - name: nothing is sent while the terms cannot be fetched
    replies:
      prefetch: { fail: unreachable, times: 3 }
    expect: { status: failed, path: [prefetch (failed)] }
