route: account_notify
goal: { customer_id: customer-1, message: Your statement is ready. }
scenarios:
  - name: the message is sent, and the sender is told
    replies:
      notify: { body: { message: Delivered. } }
      respond: { answer: It was delivered. }
    expect:
      status: completed
      path: [notify, respond]
      requests:
        notify:
          url: POST /notifications
          body: { customer_id: customer-1, message: Your statement is ready. }

  - name: a message that went out is not undone by a model that is down
    replies:
      notify: [{ fail: no_reply }, { body: { message: Delivered. } }]
      respond: { fail: refused }
    expect: { status: completed, path: [notify, respond (failed)], result: null }
