route: msa_risk_review
goal: { supplier_id: supplier-2, scan_id: agreement-2, concern: liability }
scenarios:
  - name: the memo draws on the agreement, both indexes and the score
    replies:
      ocr: { body: { text: The bank accepts unlimited liability. } }
      clause_search:
        - answer: liability cap
        - body: { chunks: [{ id: liability-cap, text: A year of fees. }] }
      policy_search:
        - answer: unlimited liability
        - body: { chunks: [{ id: liability, text: Never accept it. }] }
      score: { body: { risk: high, findings: [unlimited liability], message: Risk is high. } }
      memo: { answer: High risk. Do not sign. }
    expect:
      status: completed
      path: [ocr, clause_search, policy_search, score, memo]
      requests:
        memo: { prompt_has: [The bank accepts, A year of fees., Never accept it., Risk is high.] }
