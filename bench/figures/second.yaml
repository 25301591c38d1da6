# Model-written and model-labelled. Scored unseen, then used to mend the rules.
support_tickets:
  sources:
    - "How did support do in February? Our SLA is first reply within 4 hours for 90% of tickets."
    - |
      channel  tickets  median_reply_min  within_sla  csat
      email       2184             212.0    0.781593  4.21
      chat        3906               3.5    0.984895  4.58
      phone        731               1.2    0.997264  4.40
      all 6821 within_sla 0.921126
      reopened 389
  answer: |
    **February met the SLA overall ({92.1%} against a target of {90%}), but email did not.**

    - Email: {2,184} tickets, {78%} within 4 hours, median first reply {3.5 hours} ({212 minutes}).
    - Chat: about {3,900} tickets, {98.5%} within SLA, CSAT {4.6}/5.
    - Phone: {731} tickets, {99.7%}, CSAT {4.4}.

    Email is {!32%} of the {6,821} tickets, and {!477} of them were late. {389} tickets were reopened ({!5.7%}).
    February has only 28 days, so volumes are not comparable with January's {!7,340}.
churn_model:
  sources:
    - |
      .             precision    recall  f1-score   support
                 0       0.91      0.96      0.93      1593
                 1       0.78      0.61      0.68       407
          accuracy                           0.89      2000
      AUC 0.8731
      [[1523   70]
       [ 159  248]]
      tenure 0.3127
      monthly_charge 0.2204
      tickets 0.1419
  answer: |
    On the held-out {2,000} customers the model is {89%} accurate, with an AUC of {0.873}. For churners, precision is {78%} and
    recall {61%} (F1 {0.68}): it finds {248} of {407} and misses {159}, with {70} false alarms. Always guessing "stays" would score {!79.7%}.
    Tenure ({0.31}) and monthly charge ({0.22}) matter most, then tickets ({!0.19}). 5-fold cross-validation gave an AUC of {!0.861}.
    Lowering the threshold would raise recall to about {!74%}.
query_plan:
  sources:
    - |
      Seq Scan on events  (cost=0.00..184233.10 rows=4120 width=72) (actual time=0.041..2318.552 rows=3877 loops=1)
        Rows Removed by Filter: 5996123
      Execution Time: 2319.884 ms
      Index Scan using events_user_idx on events  (actual time=0.028..6.914 rows=3877 loops=1)
      Execution Time: 7.302 ms
       pg_size_pretty
       129 MB
      PostgreSQL 16.3 on x86_64
  answer: |
    The query took {2.3 seconds} because Postgres 16 scanned and threw away nearly {6 million} rows to return {3,877}
    (it expected {4,120}). With `events_user_idx` it takes {7.3 ms}, which is {!318×} faster. The scan alone took {2,319 ms}, at a cost of {184,233}.
    The index is {129 MB} and took {!14 s} to build. Inserts will be about {!8%} slower. The table is {!1.1 GB}.
jest:
  sources:
    - "Test Suites: 1 failed, 23 passed, 24 total\nTests:       3 failed, 1 skipped, 418 passed, 422 total\nTime:        41.207 s\nAll files |   84.37 |    71.9 |   88.02 |   85.11 |\n  at Object.<anonymous> (src/date.test.ts:57:21)\nExpected: 86400000\nReceived: 82800000"
    - "dist/main.js  412.63 kB │ gzip: 131.08 kB\n✓ built in 8.94s\nvite v5.4.2"
  answer: |
    {418} of {422} tests pass; {3} fail, all in one of the {24} suites. The run took {41s}. At `date.test.ts` line 57 a day is
    expected to last {86,400,000 ms} but lasts {82,800,000 ms} ({23 hours}), since the clocks change on March 29.
    Statement coverage is {84.4%}, branches {72%}, functions {!82.0%}. With Vite 5.4 the bundle is {413 kB} ({131 kB} gzipped),
    down from {!468 kB}, and builds in under {9 s}. I changed {!34} lines. ES2022 and Node 20 are required.
budget:
  sources:
    - |
      department,budget,actual,variance,variance_pct
      Engineering,1250000,1318420.55,68420.55,5.47
      Marketing,480000,431907.1,-48092.9,-10.02
      Sales,620000,655310,35310,5.7
      Support,210000,198774.32,-11225.68,-5.35
      TOTAL,2560000,2604411.97,44411.97,1.73
  answer: |
    We are {$44.4K} ({1.7%}) over a budget of {$2.56M}.

    | Department | Budget | Actual | Variance | % |
    |:--|--:|--:|--:|--:|
    | Engineering | {$1,250,000} | {$1,318,421} | {+$68,421} | {+5.5%} |
    | Marketing | {$480,000} | {$431,907} | {−$48,093} | {−10.0%} |
    | Sales | {$620,000} | {!$653,510} | {+$35,310} | {+5.7%} |
    | Support | {$210,000} | {$198,774} | ({$11,226}) | ({5.4%}) |
    | Legal | {!$95,000} | {!$97,200} | {!+$2,200} | {!+2.3%} |

    Engineering and Sales overspent by {!$103,731} together. Total spend is just over {$2.6 million}.
spanish:
  sources:
    - "tienda   ventas   tickets  devol\nMadrid   284310.75  9120  0.0312\nSevilla  131877.20  4655  0.0487\nBilbao    98412.00  3018  0.0226\ntotal 514599.95\nvariación interanual -0.0634"
  answer: |
    Entre el 1 y el 28 de febrero las ventas sumaron {514.599,95 €}, un {6,3 %} menos que en 2025. Madrid vendió unos {284 mil} euros
    con {9.120} tickets; Sevilla, {131.877 €} con {!4.565}; Bilbao, casi {100.000 €} con {3018}. Las devoluciones van del {2,3} al {4,9 %}.
    Madrid supone el {!55 %} del total y su ticket medio es de {!31,17 €}.
portuguese:
  sources:
    - "receita 7834120.4\ninadimplencia 0.0418\ncontratos 15873\nprazo_medio_dias 47.6\nmaior 412000.0"
  answer: |
    A receita do 1º trimestre foi de {R$ 7,8 milhões} ({R$ 7.834.120,40}), em {15.873} contratos. A inadimplência está em {4,18%} e o prazo médio
    é de {48 dias}. O maior contrato vale {R$ 412 mil}. O valor em atraso é de {!R$ 327 mil}, em {!663} contratos. Dados de 16/03/2026.
russian:
  sources:
    - "выручка 18452300.0\nзаказы 6214\nсредний чек 2969.472\nдоля повторных 0.3391\nдоставка, ч 26.4"
  answer: |
    На 15 марта выручка составила {18,5 млн} ₽ ({18 452 300} руб.), заказов — {6 214}. Средний чек — около {3 000 ₽}, точнее {2 969,47 ₽}.
    Повторных покупок {34 %}, доставка занимает {26,4} часа. Рост к январю — {!11,5 %}, отменено {!218} заказов.
chinese:
  sources:
    - "DAU 1284530\nMAU 8730412\nretention_d7 0.2816\nrevenue 342800000\navg_session_sec 437"
  answer: |
    截至3月16日，日活约{128万}，月活{873万}，7日留存率为{28.2%}。收入为{3.43亿}元，平均会话时长{7分17秒}（{437}秒）。
    日活与月活之比为{!14.7%}，付费用户{!52万}，30日留存率为{!13.5%}。
polish:
  sources:
    - "sprzedaz 1482310.5\nklienci 8417\nmarza 0.2273\nnajlepszy dzien 2026-02-14 96120.0"
  answer: |
    Sprzedaż wyniosła {1,48 mln} zł przy {8417} klientach i marży {22,7%}. Najlepszy był 14 lutego: {96 120} zł, czyli ponad {96 tys.} zł.
    Zysk to {!336 929} zł, a średni koszyk {!176} zł.
korean:
  sources: ["매출 254300000\n주문 18420\n반품률 0.036"]
  answer: |
    2월 매출은 {2억 5430만} 원이고 주문은 {18,420}건입니다. 반품률은 {3.6%}이며, 평균 주문 금액은 {!13,806}원입니다.
payroll_dump:
  sources:
    - {rows: 850, style: pandas, columns: {employee: "E{:04}", dept: [Ops, Eng, Sales, HR, Legal], age: [21, 64], salary: [38000, 165000], bonus: [0, 0.25, 3]}, fixed: {402: [E0402, Eng, 29, 248000, 0.31], 77: [E0077, HR, 58, 21500, 0.045]}}
    - "headcount 850\npayroll 86412930\nmedian 101388.5\ndept\nEng 104211.7\nHR 98760.2\nLegal 102945.9\nOps 99318.4\nSales 103007.6"
  answer: |
    Payroll is {$86.4M} for {850} people, with a median salary of {$101,389}. Department means lie close together, from {$98.8k} in HR
    to {$104.2k} in Engineering; Legal is at {!$102,495} and Ops at {$99,318}. Two records look wrong:

    1. E0402 is {29} and earns {$248,000} with a {31%} bonus.
    2. E0077, who is {58}, earns {$21,500} with {4.5%}.

    The mean salary is {!$101,662}, and the mean bonus {!12%}. Engineering has {!176} people, whose average age is {!43}.
    The top decile starts at {!$152k}.
sensor_dump:
  sources:
    - {rows: 1200, style: csv, columns: {reading: "r{}", temp_c: [14, 31, 1], humidity: [30, 80], ppm: [400, 1400]}, fixed: {640: [r640, 44.7, 12, 2630]}}
    - "n=1200 mean_temp=22.514 mean_humidity=55.08 over_1000ppm=471"
  answer: |
    Across {1,200} readings the mean temperature is {22.5 °C} and humidity {55%}. CO2 passed {1,000} ppm in {471} of them ({!39%}).
    One reading is an outlier, at {44.7°C} and {2,630} ppm. The median temperature is {!22.8 °C}, the mean CO2 level {!897} ppm,
    and the longest stretch above the limit {!17} readings.
stock_dump:
  sources:
    - {rows: 250, style: pandas, columns: {date: date, close: [140, 210, 2], volume: [1000000, 9000000]}, fixed: {0: ["2025-01-01", 151.2, 3120400], 97: ["2025-04-08", 128.44, 14820311], 249: ["2025-09-07", 196.75, 4410872]}}
    - "return 0.301257\nannualised vol 0.2874\nmax drawdown -0.2291\nsharpe 1.184"
  answer: |
    The stock went from {$151.20} to {$196.75}, a gain of {30.1%}. Its low was {$128.44} on Apr 8, when {14.8M} shares traded.
    Volatility was {29%}, the worst drawdown {23%} and the Sharpe ratio {1.18}. It gained {!$45.55} a share, averaged {!$174} and
    {!5.1M} shares a day, and closed higher on {!134} of the {250} days. The S&P 500 returned {!11.2%}.
issues_api:
  sources:
    - {rows: 100, style: json, columns: {key: "OPS-{}", points: [1, 13], age_days: [1, 240], comments: [0, 45]}, fixed: {61: [OPS-61, 8, 412, 37], 18: [OPS-18, 5, 198, 64]}}
    - '{"total": 347, "maxResults": 100, "startAt": 0}'
  answer: |
    I could see {100} of the {347} open issues. OPS-61 is the oldest, at {412} days, with {37} comments. OPS-18 has the most comments ({64}) and is
    {198} days old. The other {!247} were not fetched. The mean age is {!118} days, {!26} issues are older than six months, and they add up to {!694} points.
disk:
  sources:
    - "Filesystem Size Used Avail Use% Mounted on\n/dev/sda1 916G 788G 82G 91% /\n312G /var/log\n204G /var/lib/docker\n870M /tmp\nlargest 48318382080 app.log\nfiles older than 30d: 18244"
  answer: |
    The disk is {91%} full: {788 GB} of {916 GB}, with {82 GB} free. /var/log takes {312 GB}, Docker {204GB} and /tmp only {870 MB}.
    app.log alone is {45 GiB}. Deleting the {18,244} files older than 30 days would free roughly {!260 GB}. It grows by {!6 GB} a day.
    Keep usage below 80% if you can.
survey:
  sources:
    - "responses 1146\nscore\npromoter 0.482548\npassive 0.308901\ndetractor 0.208551\nNPS 27.4\nmargin 2.9\nby age\n18-24 12.1\n25-34 31.8\n35-54 33.0\n55+ 19.6"
  answer: |
    NPS is {+27} (±{2.9}) from {1,146} responses on the 0–10 scale. Almost half ({48%}) are promoters, {31%} passive and about 1 in 5 ({21%}) detractors.
    It peaks at {33} among {35–54} year-olds and is lowest, {12.1}, for {18–24}. That is {!553} promoters. The response rate was {!23%},
    and last year's score {!24}.
physics:
  sources:
    - "k = 1.3807e-23\nfit: tau = 0.004712 s +/- 0.000083\nchi2/dof = 1.0731\nN = 2500000\ndistance_m 42195\nresidual max 6.2e-4"
  answer: |
    The fit gives τ = {4.71} ± {0.08 ms}, with χ²/dof = {1.07}, from {2.5×10^6} samples. I used k = {1.38e-23} J/K. The largest residual is {0.00062}.
    The path is {42.2 km}. The half-life is therefore {!3.27 ms} and the rate {!212} per second.
logs:
  sources:
    - "status\n200 184220\n404 3127\n500 862\n502 214\nfirst 5xx 2026-03-16 14:02:11\nlast 5xx 2026-03-16 14:49:37\noutage 0:47:26\ntop ip 203.0.113.42 1893\navailability 0.994289"
  answer: |
    Errors began at 2:02 PM on Monday the 16th and lasted {47 minutes}. There were {862} responses with a {500} and {214} 502s, against {184k} successes
    and {3,127} 404s, so availability was {99.43%}. That is {!1,076} failures, or {!23} a minute. The busiest client, 203.0.113.42, sent {1,893}
    requests. About {!340} users were affected.
loan:
  sources:
    - "What would I pay on 350k at 6.25% over 30 years? And over 15?"
    - "30y payment 2155.0102 interest 425803.67\n15y payment 3000.9800 interest 190176.41"
  answer: |
    On {$350,000} at {6.25%}, a 30-year loan costs {$2,155.01} a month and about {$426,000} in interest. Over {15} years it is {$3,001} a month and
    {$190K} in interest. You would pay {!$846} more each month and save {!$235,627}. At {!5.75%} the payment would be {!$2,043}.
