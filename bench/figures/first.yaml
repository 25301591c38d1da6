# Model-written and model-labelled. The rules were tuned on these. See __init__.py for the labels.
regions:
  sources:
    - "region\nEast     310\nNorth    185\nSouth    265\nWest     140\nName: units, dtype: int64\ntotal 900\nshare East 0.344444 West 0.155556"
  answer: |
    The total is {!240} units. Sorry: it is {900}, over 4 regions. East leads with {310} ({34%}), then South
    with {!256} and North with {185}. West has {140}, or {15.6%}. East and South make {!575}, which is {!64%}.
    3 caveats apply to Q3 of 2025; see sales_2025.csv.
revenue:
  sources:
    - |
      month      revenue  orders     aov  growth
      2025-10  412338.20    3412  120.85     NaN
      2025-11  395432.75    3288  120.27 -0.0410
      2025-12  448906.10    3907  114.90  0.1352
      total revenue 1256677.05
  answer: |
    Revenue was about {$1.26 million} ({$1,256,677.05}), or {1.2M} if you truncate.
    1. October: {$412k} from roughly {3,400} orders, at {$120.85} each.
    2. November fell {4.1%} to {$395,400}, on {!3,228} orders.
    3. December rose {13.5%} to nearly {$450,000}, with over {3,900} orders.

    That is {!10,607} orders and a monthly mean of {!$418,892}. Returns ran at {!2.3%}.

    | Month | Revenue ($k) | Growth (%) | AOV |
    |---|---|---|---|
    | Nov | {395.4} | {-4.1} | {$120} |
    | Dec | {448.9} | {+13.5} | {$115} |
    | Jan | {!462.1} | {!+2.9} | {!$118} |
pytest:
  sources:
    - "tests/test_cart.py ....F..\ntests/test_cart.py:88: AssertionError\nE assert 107.5 == 108.25\n== 2 failed, 146 passed, 4 skipped in 83.42s (0:01:23) ==\nName Stmts Miss Cover\ncart.py 212 19 91%\ntax.py 64 17 73%\nTOTAL 276 36 87%\nPython 3.12.4"
  answer: |
    On Python 3.12, {146} tests pass, {2} fail and {!6} are skipped, in {1 min 23 s}. The failure at
    tests/test_cart.py:88 expects {108.25} and gets {107.5}, a gap of {!0.75}. See lines 141-158 and
    `round(x, 2) * 1.0825`. Coverage is {87%}: {91%} for cart.py and {!78%} for tax.py, with {36} of {276}
    statements missed. The suite has {!152} tests. Files are utf-8, hashed with sha256 (commit 3fa91c2).
    ```python
    RATE = 825 / 10000
    ```
    I suggest a timeout of 120 seconds. See https://example.com/pull/4821.
latency:
  sources:
    - "endpoint  p50_ms  p95_ms  p99_ms  n\n/search  182.4  1243.7  2810.2  48211\n/cart  41.9  212.3  655.0  19874\n/login  88.1  340.6  912.8  7302\nerror_rate 0.00734\npayload bytes: 2483712\nelapsed 0.245\npeak rss 1.4G"
  answer: |
    /search is slowest: a median of {182 ms}, a 95th percentile of {1.24 s} and a p99 of {2.8s}, over {48k} requests.
    /cart answers in {42–212 ms}, and /login in {88} to {341 ms}, with a p99 under {1 s}. Errors (HTTP 503) are {0.73%}.
    The payload is {2.4 MB} ({2.37 MiB}), parsed in {245 ms}, at a peak of {1.4 GB}. /search is {!4.4x} slower than /cart.
    Its mean is {!395 ms}, the cache hits {!67%} of the time, and /cart's p99 is {!565 ms}. The index takes {!310 MB}.
german:
  sources:
    - "Umsatz 2345678.9\nKosten 1876210.45\nMarge 0.200142\nKunden 12408\nBon 189.05\nbester Tag 2025-11-28 48213.5\nRetouren 0.0685"
    - "Unser Ziel waren 2.500.000 € bei 1.250 Neukunden."
  answer: |
    Der Umsatz lag bei {2.345.678,90 €} (rund {2,3 Mio.} €) und damit unter dem Ziel von {2,5 Mio.} €. Die Kosten
    betrugen {1,88 Mio.} €, die Marge {20,0 %}. Es gab {12.408} Kunden, geplant waren {1.250} neue. Der Bon lag bei {!198,05 €}.
    Am 28. November wurden {48.213,50 €} erzielt, am 28.11.2025 also knapp {50.000 €}. Retouren: {6,9 %}, im Vorjahr {!8,2 %}.
    Der Gewinn beträgt {!469.468 €}.
french:
  sources:
    - "ville;ventes;panier\nParis;184320,5;64,2\nLyon;92411,0;58,75\nLille;40875,25;51,1\ntaux 0.4127"
  answer: |
    Paris réalise {184 320,5 €}, Lyon environ {92 000 €} et Lille {!40 785 €}. Le panier va de {51,10 €} à {64,20 €}, et vaut
    {58,75 €} à Lyon. Le taux est de {41,3 %} au 15 mars, contre {!38,6 %} avant. Total : {!317 607 €}. En Suisse on écrirait CHF {184'320.50}.
japanese:
  sources:
    - "売上合計 123456789\n顧客数 35120\n平均 3515.28\n前年比 0.084\n解約 412"
  answer: |
    2025年12月25日時点の売上は{1億2345万}円（約{1.2億}円）、顧客は{3万5120}人（約{3.5万}人）です。平均は{３，５１５}円、前年比は{８．４％}増。
    解約は{412}件、解約率は{!1.2%}、新規は{!4,860}人、利益は{!2,300万}円でした。
india:
  sources:
    - "gmv 48765432.0\nrefunds 1234567\nsellers 2871\ncod_share 0.618"
  answer: |
    GMV was {₹4.88 crore} ({₹4,87,65,432}) in FY2025-26. Refunds were {₹12,34,567}, about {12.3 lakh}, across {2,871} sellers.
    Cash on delivery is {62%}, so prepaid is {!38%}. Net GMV is {!₹4.75 crore} and fees are {!₹9.6 lakh}.
arabic:
  sources: ["total 15230.75\ncount 842\nrate 0.275"]
  answer: |
    بلغ الإجمالي {١٥٬٢٣٠٫٧٥} من {٨٤٢} طلبًا، أي حوالي {١٥ ألف}، بنسبة {٢٧٫٥٪}. المتوسط {!١٨٫١} والمرتجعات {!٦٣}.
statistics:
  sources:
    - "control n=10482 conv=0.04121\nvariant n=10517 conv=0.04868\nlift 0.18127 z=2.6113 p=9.02e-03\nci [0.00186, 0.01308]\nchi2 p 3.21e-05\nr2 0.7342"
  answer: |
    The variant converts at {4.87%} against {4.12%} (n={10,517} and n={10,482}), a lift of {18%}. With z = {2.61}, p = {.009}, so p < 0.05.
    The 95% confidence interval is {0.19}–{1.31} pp. The segment test gives {3.2 × 10⁻⁵} ({3.2e-5}), and R² is {0.73}.
    Power was {!82%}, the effect size {!0.036}, and it is worth {!$140k} a year.
sql:
  sources:
    - '[{"plan":"pro","accounts":1284,"mrr_cents":6291600},{"plan":"team","accounts":317,"mrr_cents":4723300},{"plan":"free","accounts":22904,"mrr_cents":0}]'
    - "Churn for the last 90 days, accounts over $500 please"
    - " churned | pct \n---------+------\n      73 | 4.56\n(1 row)"
  answer: |
    | # | Plan | Accounts | MRR |
    |---|---|---|---|
    | 1 | Pro | {1,284} | {$62,916} |
    | 2 | Team | {317} | {$47.2K} |
    | 3 | Free | {22,904} | $0 |
    | 4 | Enterprise | {!41} | {!$38,500} |

    In the last 90 days {73} accounts above {$500} left ({4.6%}). Pro averages {!$49}. Paying accounts: {!1,601}.
orders_dump:
  sources:
    - {rows: 600, style: pandas, columns: {order: "A{:04}", region: [North, South, East, West], qty: [1, 60], price: [5, 500, 2], discount: [0, 0.4, 3]}, fixed: {311: [A0311, East, 58, 499.99, 0.385]}}
    - "rows 600\nunits 18342\nmean price 251.871\nmedian qty 31.0\nmean discount 0.19873"
  answer: |
    The {600} orders hold {18,342} units, at a mean price of {$251.87} (about {$250}) and a median of {31} units. Discounts average {19.9%}.
    Order A0311 stands out: {58} units at {$499.99}, with {38.5%} off. North has {!164} orders and South {!240}.
    West's mean price is {!$263} and its discount {!23%}. Revenue is {!$4,619,818}; the median price is {!$247.35}. {!47} orders are duplicates.
daily:
  sources:
    - {rows: 365, style: csv, columns: {day: date, visits: [800, 4000], signups: [10, 160], bounce: [0.3, 0.7, 3]}, fixed: {72: ["2025-03-14", 4212, 148, 0.412], 200: ["2025-07-20", 655, 23, 0.684]}}
    - "visits 874310 signups 30877"
  answer: |
    The year had {874,310} visits and almost {31,000} signups. March 14 peaked with {4,212} visits, {148} signups and {41.2%} bounce.
    On 20 July there were only {655} visits and {23} signups, and bounce hit {68%}. A typical day has {!2,395} visits and {!85} signups.
    Conversion is {!3.5%}, and weekends bounce at {!56%}.
api:
  sources:
    - {rows: 200, style: json, columns: {host: "web-{}", cpu_pct: [2, 95, 1], mem_mb: [200, 8000]}, fixed: {117: [web-117, 98.6, 7904], 42: [web-42, 61.3, 2048]}}
    - "hosts: 200, over threshold: 27"
  answer: |
    Of {200} hosts, {27} are over the threshold. web-117 is worst, at {98.6%} CPU and {7.9 GB}. web-42 uses {61%} and {2 GB}, as of 9:30 am.
    The fleet averages {!48%} CPU and {!4,127 MB}, and {!19} hosts are idle.
describe:
  sources:
    - |
      .              age        income      tenure       score
      count  5000.000000   4873.000000  5000.00000  5000.00000
      mean     41.287400  58214.338190     6.41820     0.61372
      std      12.904113  21877.904412     4.77315     0.18840
      min      18.000000  12050.000000     0.00000     0.02100
      25%      31.000000  42310.500000     2.00000     0.48800
      50%      40.000000  55120.000000     5.00000     0.62500
      75%      51.000000  70988.250000    10.00000     0.75100
      max      79.000000 214900.000000    31.00000     0.99700
  answer: |
    There are {5,000} customers aged 18 to 79, on average {41}. Income is known for {4,873}, so {!127} lack it. Its mean is {$58,214},
    its median {$55.1k}, and the middle half earn between {$42,000} and {$71,000}. The top is {$214,900}. Tenure averages {6.4} years
    (SD {4.8}), and scores {0.61}. About {!35%} are under {!30}. The skew is {!1.3} and the SD of income {!$21,787}.
finance:
  sources:
    - "In USD millions\n,FY24,FY25\nRevenue,1840.2,2113.6\nEBITDA,312.4,401.9\nNet debt,655,590\nFCF,(42.7),118.3\nmargin change 0.0204"
  answer: |
    FY25 revenue was {$2.11bn}, up from {$1.84 billion}. EBITDA reached {$402M} from {$312.4 million}, and the margin gained {204 bps}.
    Net debt fell from {$655m} to {$590m}; free cash flow went from {-$42.7M} to {$118M}. Growth was {!14.9%}, leverage is {!1.5x},
    and capex was {!$96M}. H1 2026 is on page 34 of the 10-K.
