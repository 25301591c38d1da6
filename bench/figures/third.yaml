# Model-written and model-labelled. Scored unseen, then used to mend the rules.
funnel:
  sources:
    - "step  users  of_previous\nvisit  84213  NaN\nsignup  9874  0.117250\nactivated  4102  0.415434\npaid  613  0.149439\nmobile signup 0.0843 desktop signup 0.1562\nmedian days to pay 11.5"
  answer: |
    ## Summary
    Of roughly {84,000} visitors in the last 4 weeks, {9,874} signed up ({11.7%}), {4,102} activated ({42%}) and {613} paid ({15%}).

    ## What stands out
    1. **Mobile signs up at about half the desktop rate**: {8.4%} vs {15.6%}.
    2. The median user pays after {11.5} days, so the 14-day trial is about right.
    3. End to end, {!0.73%} of visitors pay, and {!5,772} are lost before activation.

    Closing the mobile gap would add some {!190} customers, worth {!$9,300} a month.
inventory:
  sources:
    - {rows: 420, style: csv, columns: {sku: "SKU-{:04}", warehouse: [Leeds, Derby, Bristol], on_hand: [0, 900], unit_cost: [1, 80, 2]}, fixed: {133: [SKU-0133, Derby, 2450, 74.1], 290: [SKU-0290, Leeds, 3, 61.25]}}
    - "stock value 7712045.18\nLeeds 2480113.40\nDerby 2790331.03\nBristol 2441600.75\nbelow reorder point: 38 of 420"
  answer: |
    Stock is worth {£7.71m}: {£2.79m} in Derby, {£2.48m} in Leeds and {!£2.34m} in Bristol. {38} of the {420} SKUs ({!9%}) need reordering.
    SKU-0133 is overstocked, with {2,450} units at {£74.10} ({!£181,545}). SKU-0290 has 3 left at {£61.25}.
    The average SKU has {!452} units, and {!16} are out of stock.
cargo:
  sources:
    - "test result: FAILED. 211 passed; 4 failed; 7 ignored; finished in 12.84s\nerror[E0308]: mismatched types\n --> src/parse.rs:142:17\nparse/large time: [18.204 ms 18.377 ms 18.590 ms]\nchange: [-34.112% -32.870% -31.544%]\nparse/small time: [912.41 ns 915.02 ns 918.77 ns]\n 3 files changed, 48 insertions(+), 113 deletions(-)\ntest result: ok. 215 passed; 0 failed; 7 ignored"
  answer: |
    I fixed the E0308 at src/parse.rs:142. All {215} tests now pass ({4} failed before; {7} ignored), with a diff of {+48}/{-113} in 3 files.
    Large inputs parse in {18.4 ms}, {33%} less than before ({!27.4 ms}); small ones take {0.92 µs}. The buffer is a u32, so inputs over 4 GB are refused.
    Memory use is down {!20%}. This needs Rust 1.78 or later.
ads:
  sources:
    - '{"campaigns":[{"name":"Brand","spend":12480.5,"clicks":20931,"ctr":0.0642,"cpa":18.2231,"roas":5.81},{"name":"Generic","spend":31977.12,"clicks":18450,"ctr":0.0187,"cpa":74.0211,"roas":1.34},{"name":"Retargeting","spend":6120,"clicks":7712,"ctr":0.0093,"cpa":26.4935,"roas":3.9}]}'
  answer: |
    | Campaign | Spend | Clicks | CTR | CPA | ROAS |
    |---|---|---|---|---|---|
    | Brand | {$12,481} | {20.9K} | {6.4%} | {$18.22} | {5.8x} |
    | Generic | {$31,977} | {18.5K} | {1.9%} | {$74.02} | {1.3x} |
    | Retargeting | {$6,120} | {7.7K} | {!9.3%} | {$26.49} | {3.9x} |
    | **Total** | {!$50,578} | {!47.1K} | {!2.1%} | {!$37.52} | {!2.8x} |

    Generic takes almost {$32k} and returns least. I would move $5,000 of it to Brand for 2 weeks.
italian:
  sources: ["fatturato 963412.8\nordini 7215\nresi 0.0529\nconsegna_giorni 2.84\nLombardia 301877.0"]
  answer: |
    Dal 1° gennaio al 15 marzo il fatturato è stato di {963.412,80 €}, quasi {1 milione}, su {7.215} ordini. I resi sono il {5,3%} e la consegna richiede
    {2,8} giorni. La Lombardia vale oltre {300 mila} euro, cioè il {!31%}. Lo scontrino medio è di {!133,53 €}.
swedish:
  sources: ["omsattning 4821930.0\nkunder 2764\nandel 0.1846\nsnitt 1744.548"]
  answer: |
    Omsättningen till och med 15 mars var {4 821 930} kr, cirka {4,8 miljoner}, från {2 764} kunder. Snittet är {1 745} kr och {18,5 procent} är nya.
    Förra året var det {!4 310 000} kr och {!2 590} kunder.
german_energy:
  sources: ["verbrauch_kwh 184230.6\nspitze_kw 412.7 am 2026-01-21 07:45\nkosten 52137.26\npreis 0.283\nnachtanteil 0.2714"]
  answer: |
    Der Verbrauch lag im 1. Quartal bei {184.231} kWh, also gut {184 MWh}. Die Spitze von {413} kW trat am 21. Januar um 7:45 Uhr auf (KW 4).
    Bei {28,3 Cent} je kWh ergibt das etwa {52.000 Euro}. Nachts fallen {27 Prozent} an, das sind {!50.012} kWh. Sparen ließen sich {!4.200 €}.
hindi:
  sources: ["sales 23456000\norders 41230\nreturn_rate 0.072"]
  answer: |
    फ़रवरी 2026 में बिक्री {₹2.35 करोड़} रही और {४१,२३०} ऑर्डर आए। वापसी दर {7.2%} है। औसत ऑर्डर {!₹569} का था।
regression:
  sources:
    - |
      No. Observations: 1460   R-squared: 0.742   F-statistic: 1046.
      const  -1.842e+04  4211.337  -4.374  0.000
      sqft     107.1304     2.794  38.343  0.000
      age     -912.4471    48.120 -18.962  0.000
      garage  1.964e+04  1822.904  10.774  0.000
      pool    3120.5512  9870.113   0.316  0.752
      RMSE 40318.77
  answer: |
    The model explains {74%} of the variance in {1,460} sales. Each square foot adds about {$107}, each year of age takes off {$912}, and a garage
    adds {$19,640} (all p < 0.001). A pool's {$3,121} is not significant (p = {0.75}). Predictions are typically off by around {$40,000}, or {!22%}.
    An extra 100 square feet is worth {!$10,713}. The median house sold for {!$163,000}, and adjusted R² is {!0.738}.
trips_dump:
  sources:
    - {rows: 2000, style: pandas, columns: {trip: "T{:05}", minutes: [3, 75], km: [0.5, 30, 1], fare: [4, 90, 2]}, fixed: {1204: [T01204, 188, 142.6, 415.0]}}
    - "trips 2000\nmean fare 47.2261\np90 minutes 68.0\ncorr 0.0213"
  answer: |
    The {2,000} trips cost {$47.23} on average, and nine in ten end within {68 minutes}. Fare and distance are unrelated (r = {0.02}), which is suspicious.
    The longest, T01204, ran {142.6 km} in {3 h 8 min} for {$415}. The mean trip is {!15.4 km} and {!39 minutes}; fares total {!$94,452}, and {!312} trips were under {!5 km}.
cloud_bill:
  sources:
    - "service  feb  jan  delta\nEC2  18422.19  15107.44  3314.75\nRDS  6210.00  6198.32  11.68\nS3  1944.87  2310.06  -365.19\nNAT  2871.40  402.15  2469.25\ntotal 29448.46 24017.97 5430.49 (+22.6%)\nnat_bytes 63810000000000"
  answer: |
    The bill rose {$5,430} ({23%}) to {$29.4k}. EC2 added {$3.3k} (the m5.2xlarge nodes in us-east-1) and NAT went from {$402} to {$2,871},
    moving {63.8 TB}. S3 fell by {$365}, and RDS was flat at {$6.2k}. NAT is up {!614%} and makes {!45%} of the rise.
    A gateway endpoint would save {!$2,100}/month, or {!$25k} a year.
