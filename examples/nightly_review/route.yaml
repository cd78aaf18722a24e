schedule: nightly_review
route_id: nightly_review
cron: '0 2 * * *'
zone: America/New_York
goal: { as_of: string(scheduled_at) }
catch_up: 4h
---
route: nightly_review
description: Review every account, and hand those that could not be reviewed to the back office.
required_claims: ['accounts:review']
limits: { timeout: 20h } # so that a run that is stuck does not make the next night's tick skip
goal_schema:
  type: object
  required: [as_of]
  properties: { as_of: { type: string, format: date-time } }
examples:
  one_night: { as_of: '2027-01-05T07:00:00Z' }

stages:
  - { id: due, tool: accounts_due }
  - id: review
    for_each: outputs.due.account_ids
    max_items: 5000
    concurrency: 16
    on_item_failure: continue
    tool: review_account
    input: { account_id: item }
  - id: left # the bank says which accounts are still due, whatever made them fail
    tool: accounts_due
  - id: summary
    set:
      reviewed: size(outputs.review.filter(r, !has(r.error)))
      flagged: outputs.review.filter(r, !has(r.error) && r.flagged).map(r, r.account_id)
      not_reviewed: outputs.left.account_ids
    branch:
      value: size(outputs.summary.flagged) + size(outputs.summary.not_reviewed) > 0
      cases: { true: hand_over, false: end }
  - id: hand_over
    tool: open_review_task
    input: { flagged: outputs.summary.flagged, not_reviewed: outputs.summary.not_reviewed }
result: outputs.summary
