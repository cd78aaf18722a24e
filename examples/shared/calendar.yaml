# A bank would also set `through`, so that counting past the known holidays is an error. This example
# leaves it out, to keep working. A holiday that is missing here only brings a credit forward.
calendar: us_bank
zone: America/New_York
holidays:
  - 2027-01-01
  - 2027-01-18
  - 2027-02-15
  - 2027-05-31
  - 2027-07-05
  - 2027-09-06
  - 2027-10-11
  - 2027-11-11
  - 2027-11-25
