name: sort
description: A sort that repairs itself until three edge cases pass.
pattern: sequential
participants: [CodeGenAgent, CodeRepairAgent]
checks:
  - name: three edge cases
    tests: test_sort.py
    files:
      test_sort.py: |
        from main import sort

        def test_empty():
            assert sort([]) == []

        def test_duplicates():
            assert sort([2, 1, 2]) == [1, 2, 2]

        def test_negatives():
            assert sort([0, -1, -5]) == [-5, -1, 0]
