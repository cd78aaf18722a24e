route: pack_then_review
goal: { supplier_id: supplier-1, scan_id: agreement-1, concern: renewal }
scenarios:
  - name: the scanned text is scored, and the memo sees the playbook
    replies:
      prefetch: { body: { chunks: [{ id: renewal, text: Ask for a right to leave. }] } }
      ocr: { body: { text: It renews by itself. } }
      score: { body: { risk: medium, findings: [renewal], message: Risk is medium. } }
      memo: { answer: Medium risk. Ask for a right to leave. }
    expect:
      status: completed
      path: [prefetch, ocr, score, memo]
      requests:
        score: { body: { text: It renews by itself. } }
        memo: { prompt_has: [Ask for a right to leave., Risk is medium.] }
