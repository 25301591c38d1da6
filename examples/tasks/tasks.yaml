- id: primes
  task: Print the sum of the primes below 100.
  expect: 1060

- id: best-region
  task: Print the name of the region with the highest total in sales.csv, and nothing else.
  files: [sales.csv]
  expect: South

- id: slugify
  task: Write slugify(text), which gives the words in lower case, joined by hyphens.
  checks:
    - python -c "from main import slugify; assert slugify('Big Sale!') == 'big-sale'"
  hidden_tests: |
    from main import slugify

    def test_spaces_and_punctuation():
        assert slugify("  50% off,  today ") == "50-off-today"
