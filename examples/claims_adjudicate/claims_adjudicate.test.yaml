route: claims_adjudicate
goal: { customer_id: customer-1, claim: A phone was stolen. }
scenarios:
  - name: the claim's own words search the playbook
    replies:
      policy_search: { body: { chunks: [{ id: theft-claims, text: Ask for a police report. }] } }
      clause_search:
        - answer: theft cover
        - body: { chunks: [{ id: theft-cover, text: Theft is covered for 90 days. }] }
      score: { body: { risk: low, findings: [], message: Risk is low. } }
      memo: { answer: Ask for a police report. }
    expect:
      status: completed
      path: [policy_search, clause_search, score, memo]
      model_calls: 2
      requests:
        policy_search:
          body: { query: A phone was stolen., corpus: legal-playbook, collection: playbook }
