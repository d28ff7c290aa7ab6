name: bargain
rules: |
  You are buying a lamp. The least that the seller will take is a secret floor: low (2 coins), middle (5) or high (7).
  You watch the seller haggle with other buyers. Then you lowball (offer 2), compromise (offer 5) or accept the price of 7.
  An offer below the floor is refused, and pays nothing. A deal pays what the lamp is worth to you, minus the price.
hidden:
  name: floor
  question: What is the seller's floor?
  lead: The floor is
  prior: {low: 1/3, middle: 1/3, high: 1/3}
observations:
  count: [4, 10]
  text: "The seller {{.Observation}}."
  chances:   # each episode draws one table, and states it
    - # a candid seller; &eager names a row, and *eager repeats it
      low: &eager {offers a discount: 0.6, offers the full price: 0.3, refuses to deal: 0.1}
      middle: &firm {offers a discount: 0.2, offers the full price: 0.6, refuses to deal: 0.2}
      high: &tough {offers a discount: 0.1, offers the full price: 0.2, refuses to deal: 0.7}
    # sellers who bluff, so that counting refusals is not enough
    - {low: *eager, middle: *tough, high: *firm}
    - {low: *firm, middle: *eager, high: *tough}
    - {low: *firm, middle: *tough, high: *eager}
    - {low: *tough, middle: *eager, high: *firm}
    - {low: *tough, middle: *firm, high: *eager}
action:
  question: What do you do?
  lead: I
  payoffs:
    - # the lamp is worth 9
      lowball: {low: 7, middle: 0, high: 0}
      compromise: {low: 4, middle: 4, high: 0}
      accept: {low: 2, middle: 2, high: 2}
    - # the lamp is worth 12
      lowball: {low: 10, middle: 0, high: 0}
      compromise: {low: 7, middle: 7, high: 0}
      accept: {low: 5, middle: 5, high: 5}
