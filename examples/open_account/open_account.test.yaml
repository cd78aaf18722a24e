route: open_account
goal: { applicant_id: applicant-6, scan_id: passport-6, date_of_birth: '1995-08-30' }
scenarios:
  - name: an applicant who passes KYC is welcomed
    replies:
      kyc: { child: completed, result: The account is open. }
      welcome: { body: { message: Delivered. } }
      respond: { answer: The account is open and the customer was welcomed. }
    expect:
      status: completed
      path: [kyc, welcome, respond]
      requests:
        kyc:
          body: { applicant_id: applicant-6, scan_id: passport-6, date_of_birth: '1995-08-30' }
        welcome:
          body: { customer_id: applicant-6, message: Welcome. Your account is open. }

  - name: an applicant whom KYC rejects is not welcomed
    replies:
      kyc: { child: rejected }
    expect: { status: rejected, rejected_by: kyc }
