# The data sets that mqsrun knows by name. Most keys are fields of `Named` in
# mqsrun/datasets/sources/catalogue.py, which says what each means. Unless an entry says otherwise,
# a column is nominal, the target is `class`, and ? marks a missing cell.

addresses:
  zip: https://archive.ics.uci.edu/static/public/{zip}.zip
  legacy: https://archive.ics.uci.edu/ml/machine-learning-databases/{folder}/{file}
  split: https://raw.githubusercontent.com/w-wieczorek/mining/21b3a7037ca04b96fe40763619f34f39f7d64161/data/{file}

datasets:
  bs:
    title: Balance Scale
    aliases: [balance-scale]
    credit: R. Siegler (1976)
    doi: 10.24432/C5488X
    zip: 12/balance+scale
    folder: balance-scale
    file:
      name: balance-scale.data
      sha256: 5611187ef7345d807aa8ae22615945ade52a190537c0b1434bd44c3e877c5bb4
    columns: [class, left-weight, left-distance, right-weight, right-distance]
    numeric: all
    split:
      - name: balance-scale_tr.data
        sha256: 2ce0c24909fae5ec206d307b6d01c9d12e724e83118f3186984192368b96bed5
      - name: balance-scale_te.data
        sha256: a9562a4f5a8e0c83326585f1198c8002a99ad7483865503f39f1cb2c7b0d558b
      - name: balance-scale_clean.data
        sha256: 25103f53b4ebbab01e99629e85d00c0c3e8335c789a5d98be92c25fd8ed1e5a7

  bcw:
    title: Breast Cancer Wisconsin (Original)
    aliases: [breast-cancer-wisconsin]
    credit: W. Wolberg (1990)
    doi: 10.24432/C5HP4Z
    zip: 15/breast+cancer+wisconsin+original
    folder: breast-cancer-wisconsin
    file:
      name: breast-cancer-wisconsin.data
      sha256: 402c585309c399237740f635ef9919dc512cca12cbeb20de5e563a4593f22b64
    columns: [id, clump-thickness, cell-size-uniformity, cell-shape-uniformity, marginal-adhesion,
      single-epithelial-cell-size, bare-nuclei, bland-chromatin, normal-nucleoli, mitoses, class]
    drop: [id]
    numeric: all
    split:
      - name: breast-cancer-wisconsin_tr.data
        sha256: cafebabb6a05c3395c8ad716a615d5edb7fcb0123cb0168f62ac4f923fb434d5
      - name: breast-cancer-wisconsin_te.data
        sha256: 9edfab6c5f70fa24c370f3ccca59ac17ac0a4281e9a561a206be9e44876b71d4
      - name: breast-cancer-wisconsin_clean.data
        sha256: 107943fbb9ad27e308744ff5fa80546fbb03bbe46b8ffab800c7b6522e7e6a91

  car:
    title: Car Evaluation
    credit: M. Bohanec (1988)
    doi: 10.24432/C5JP48
    zip: 19/car+evaluation
    folder: car
    file:
      name: car.data
      sha256: b703a9ac69f11e64ce8c223c0a40de4d2e9d769f7fb20be5f8f2e8a619893d83
    columns: [buying, maint, doors, persons, lug_boot, safety, class]
    ordered:
      buying: [low, med, high, vhigh]
      maint: [low, med, high, vhigh]
      doors: ["2", "3", "4", 5more]
      persons: ["2", "4", more]
      lug_boot: [small, med, big]
      safety: [low, med, high]
    split:
      - name: car_tr.data
        sha256: fc58431341dc63921d6e0bc56792a78a209a88140299c59e314bbe55859da730
      - name: car_te.data
        sha256: 07295add8202203d7c076be48d63cbd0043dba40f9d68452d2008f18f3f1a59e
      - name: car_clean.data
        sha256: 98121c1c5961360ca8b9601649893cbd690055e556adc9853e086d209677ecef

  derm:
    title: Dermatology
    credit: N. Ilter and H. A. Guvenir (1998)
    doi: 10.24432/C5FK5P
    zip: 33/dermatology
    folder: dermatology
    file:
      name: dermatology.data
      sha256: 455eba77f72cd087ce54a5a266c514c5f34e85000c8689ad09e796d68ad45742
    columns: [erythema, scaling, definite-borders, itching, koebner-phenomenon, polygonal-papules,
      follicular-papules, oral-mucosal-involvement, knee-and-elbow-involvement, scalp-involvement,
      family-history, melanin-incontinence, eosinophils-in-infiltrate, pnl-infiltrate,
      fibrosis-of-papillary-dermis, exocytosis, acanthosis, hyperkeratosis, parakeratosis,
      clubbing-of-rete-ridges, elongation-of-rete-ridges, thinning-of-suprapapillary-epidermis,
      spongiform-pustule, munro-microabscess, focal-hypergranulosis, disappearance-of-granular-layer,
      vacuolisation-and-damage-of-basal-layer, spongiosis, saw-tooth-retes, follicular-horn-plug,
      perifollicular-parakeratosis, inflammatory-mononuclear-infiltrate, band-like-infiltrate, age,
      class]
    numeric: all
    split:
      - name: dermatology_tr.data
        sha256: 527c7a148610834c58c2d6a4381e43993311666f3d201e2f2fa6688b213aad0a
      - name: dermatology_te.data
        sha256: 99f5dddb4011d83fac0c5a94b5d9860e8936bf6be11cf6599d1fb98a3010c9d3
      - name: dermatology_clean.data
        sha256: 7ffcc6a42a37a722131b4b02fa624797c069180c11c501d41924e2ea93610b29

  hv84:
    title: Congressional Voting Records
    aliases: [house-votes-84, voting-records]
    credit: donated by J. Schlimmer (1987)
    doi: 10.24432/C5C01P
    zip: 105/congressional+voting+records
    folder: voting-records
    file:
      name: house-votes-84.data
      sha256: c87c14110a5ba91d4a1e313ec7392824458152bf071fa5f5452340488337936e
    columns: [class, handicapped-infants, water-project-cost-sharing,
      adoption-of-the-budget-resolution, physician-fee-freeze, el-salvador-aid,
      religious-groups-in-schools, anti-satellite-test-ban, aid-to-nicaraguan-contras, mx-missile,
      immigration, synfuels-corporation-cutback, education-spending, superfund-right-to-sue, crime,
      duty-free-exports, export-administration-act-south-africa]
    missing: []  # "?" is a third position: neither for nor against
    split:
      - name: house-votes-84_tr.data
        sha256: 0eb33aa59fa7d6064a1c150c5ab2f7892b83ee3151c9cf059083df7b1a2a13a0
      - name: house-votes-84_te.data
        sha256: 560dc9551d10ef00fb6a96d5ce77b0c8f5b6be30f7af78268ddc715d915934dd
      - name: house-votes-84_clean.data
        sha256: 9ddf51a1971cc7a21acba9a4b6f863aaa732e3f9aee3bc4355d4517adc5f8929

  lymp:
    title: Lymphography
    credit: M. Zwitter and M. Soklic, Institute of Oncology, Ljubljana (1988)
    doi: 10.24432/C54598
    zip: 63/lymphography
    folder: lymphography
    file:
      name: lymphography.data
      sha256: e17d22d071341af08a505a10eb558afc835e302b02c8b381c1fa3dd305731935
    columns: [class, lymphatics, block-of-affere, bl-of-lymph-c, bl-of-lymph-s, by-pass, extravasates,
      regeneration-of, early-uptake-in, lym-nodes-dimin, lym-nodes-enlar, changes-in-lym,
      defect-in-node, changes-in-node, changes-in-stru, special-forms, dislocation-of,
      exclusion-of-no, no-of-nodes-in]
    numeric: [lym-nodes-dimin, lym-nodes-enlar, no-of-nodes-in]
    split:
      - name: lymphography_tr.data
        sha256: 8f20d02b2459e5226b640ee85cb05cbb45c8e0680d8bd272911c4a3dfc1557ae
      - name: lymphography_te.data
        sha256: f4bf0981b5e3a7de39033be3713b7f5985e6eacdaa3ae9ee91bb838ead74c82f
      - name: lymphography_clean.data
        sha256: b4eb1526101d0a6bbdb841308ffb4d601e1447966b52293dd82df3bc4e781785

  monk1:
    title: MONK's problem 1
    aliases: [monks-1]
    credit: J. Wnek (1993)
    doi: 10.24432/C5R30R
    zip: 70/monk+s+problems
    folder: monks-problems
    file:
      name: monks-1.test
      sha256: e501ada3b21d876ab86f3e1614747bd2edc443a685f229a25e480aa1dea629f6
    columns: [class, a1, a2, a3, a4, a5, a6, id]
    drop: [id]
    separator: " "
    split:
      - name: monks-1_tr.data
        sha256: 68d2f3f230a78923cea1b10e1c2a83022b29e2bfbd6b97aa648a44eb1d0aec3f
      - name: monks-1_te.data
        sha256: bbf6e67531775dd14a4e7d5b54d967423f71150c77709ab2bb08d6cd703e78c3
      - name: monks-1_clean.data
        sha256: d50d5a1b74c9858003aa96909cfcc201d7d75130d0a9bdb97d9e6e981e408aba

  SHS:
    title: Somerville Happiness Survey
    aliases: [somerville]
    credit: W. Koczkodaj (2017)
    doi: 10.24432/C5PW36
    zip: 479/somerville+happiness+survey
    folder: "00479"
    file:
      name: SomervilleHappinessSurvey2015.csv
      sha256: 1feffca7dd0b9455b4bb16a72c3c5b33ddd78d8a13ea2c7578894481acb5c538
    columns: [D, X1, X2, X3, X4, X5, X6]
    numeric: all
    targets: [D]
    encoding: utf-16
    header: true
    split:
      - name: SomervilleHappinessSurvey2015_tr.data
        sha256: 5678cbccdf6dcd8d2557483ec1050b3568198fd8f7ce6b56cb76512a726a7f2d
      - name: SomervilleHappinessSurvey2015_te.data
        sha256: cf6aea889950894a2bea1a8627aaf4bc81908148274bfbee04e66f163785a270
      - name: SomervilleHappinessSurvey2015_clean.data
        sha256: e6e4ef7dc3d619916e66c64f7886d1d1b6b7b01632f95323982680a0c50e7425

  soy-l:
    title: Soybean (Large)
    credit: R. S. Michalski and R. L. Chilausky (1980)
    doi: 10.24432/C5JG6Z
    zip: 90/soybean+large
    folder: soybean
    file:
      name: soybean-large.data
      sha256: 04b99f2728ded9f544022d2b4f6cce0ebe11ef5c9d44f10e21acd7093876507e
    columns: [class, date, plant-stand, precip, temp, hail, crop-hist, area-damaged, severity,
      seed-tmt, germination, plant-growth, leaves, leafspots-halo, leafspots-marg, leafspot-size,
      leaf-shread, leaf-malf, leaf-mild, stem, lodging, stem-cankers, canker-lesion, fruiting-bodies,
      external-decay, mycelium, int-discolor, sclerotia, fruit-pods, fruit-spots, seed, mold-growth,
      seed-discolor, seed-size, shriveling, roots]
    numeric: [date, precip, temp, crop-hist, severity, germination]
    split:
      - name: soybean-large_tr.data
        sha256: 61defb0136bb92dd4eff49d377bbf7ed465153a2a55eae982c1531cfdfa548e3
      - name: soybean-large_te.data
        sha256: 08c56deac7ae969edafd18aaff571e11eaab975b0f17904985c6775f87a8ff37
      - name: soybean-large_clean.data
        sha256: 237aa377a1f79a83d654a0073be3c98c390a362bb0be35036b96fc7d9a2f695c

  ttt:
    title: Tic-Tac-Toe Endgame
    aliases: [tic-tac-toe]
    credit: D. Aha (1991)
    doi: 10.24432/C5688J
    zip: 101/tic+tac+toe+endgame
    folder: tic-tac-toe
    file:
      name: tic-tac-toe.data
      sha256: a996a756484d0cf8cbad1680d823aadbfcff8ae2d78c450e6999362d580301c5
    columns: [top-left-square, top-middle-square, top-right-square, middle-left-square,
      middle-middle-square, middle-right-square, bottom-left-square, bottom-middle-square,
      bottom-right-square, class]
    split:
      - name: tic-tac-toe_tr.data
        sha256: 9072f8d595b035fade3079d923f5f92691e2a5c5d2cd9d4048de79598f423ae9
      - name: tic-tac-toe_te.data
        sha256: 57d090958c4d238c49fda569b53e8048d38fcc9c97fadb93a6a0262f1f03d20f
      - name: tic-tac-toe_clean.data
        sha256: b471146a84eb0a1ab6eeb8ef43bea19803b773f04ba07dd0763e5014d01e5aa1

  zoo:
    title: Zoo
    credit: R. Forsyth (1990)
    doi: 10.24432/C5R59V
    zip: 111/zoo
    folder: zoo
    file:
      name: zoo.data
      sha256: cddc71c26ab9bc82795b8f4ff114cade41885d92720c6af29ffb69bcf73f0315
    columns: [name, hair, feathers, eggs, milk, airborne, aquatic, predator, toothed, backbone,
      breathes, venomous, fins, legs, tail, domestic, catsize, class]
    drop: [name]
    numeric: [legs]
    split:
      - name: zoo_tr.data
        sha256: 8748f69a79ce3d2e1d128c8fc4c77870a0c0e347393874ae324583be3e22b2d4
      - name: zoo_te.data
        sha256: f37728905abca5f7c37801cc1f8de3bf88d3733686be6a510ebcd901e8681962
      - name: zoo_clean.data
        sha256: 97637c6987844b498cb269c2e57e2b21edf568c2ee0f61cf3a7988f5d3f01d38

  monk2:
    title: MONK's problem 2
    aliases: [monks-2]
    credit: J. Wnek (1993)
    doi: 10.24432/C5R30R
    zip: 70/monk+s+problems
    folder: monks-problems
    file:
      name: monks-2.test
      sha256: 945650affde377c27f6218c8b17893e339ea831f4bee9f9d7123020699cfbf40
    columns: [class, a1, a2, a3, a4, a5, a6, id]
    drop: [id]
    separator: " "

  monk3:
    title: MONK's problem 3
    aliases: [monks-3]
    credit: J. Wnek (1993)
    doi: 10.24432/C5R30R
    zip: 70/monk+s+problems
    folder: monks-problems
    file:
      name: monks-3.test
      sha256: 1d816ae7347afaf895050667adc3f382904c6ed2332d0a2d09353f5e6cb54612
    columns: [class, a1, a2, a3, a4, a5, a6, id]
    drop: [id]
    separator: " "

  mushroom:
    title: Mushroom
    aliases: [agaricus-lepiota]
    credit: donated by J. Schlimmer (1981)
    doi: 10.24432/C5959T
    zip: 73/mushroom
    folder: mushroom
    file:
      name: agaricus-lepiota.data
      sha256: e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e
    columns: [class, cap-shape, cap-surface, cap-color, bruises, odor, gill-attachment, gill-spacing,
      gill-size, gill-color, stalk-shape, stalk-root, stalk-surface-above-ring,
      stalk-surface-below-ring, stalk-color-above-ring, stalk-color-below-ring, veil-type, veil-color,
      ring-number, ring-type, spore-print-color, population, habitat]

  promoters:
    title: Molecular Biology (Promoter Gene Sequences)
    aliases: [promoter-gene-sequences]
    credit: C. Harley, R. Reynolds and M. Noordewier (1987)
    doi: 10.24432/C5S01D
    zip: 67/molecular+biology+promoter+gene+sequences
    folder: molecular-biology/promoter-gene-sequences
    file:
      name: promoters.data
      sha256: edd5f6f266ee04a78d4a8d88594e335fb8b5e8f204e63244eec3c2a9e5befd9d
    columns: [class, name, p-50, p-49, p-48, p-47, p-46, p-45, p-44, p-43, p-42, p-41, p-40, p-39,
      p-38, p-37, p-36, p-35, p-34, p-33, p-32, p-31, p-30, p-29, p-28, p-27, p-26, p-25, p-24, p-23,
      p-22, p-21, p-20, p-19, p-18, p-17, p-16, p-15, p-14, p-13, p-12, p-11, p-10, p-9, p-8, p-7,
      p-6, p-5, p-4, p-3, p-2, p-1, p1, p2, p3, p4, p5, p6, p7]
    drop: [name]
    letters: true
