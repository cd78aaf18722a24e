capability: accounts_due
invoke: { service: bank, method: GET, url: /accounts/due }
send: [as_of]
---
capability: review_account
invoke: { service: bank, url: '/accounts/{account_id}/reviews' }
effect: idempotent
send: [account_id, as_of]
---
capability: open_review_task
invoke: { service: bank, url: /review-tasks }
effect: idempotent
send: [as_of, flagged, not_reviewed]
