"""The colours of all pictures and figures."""

# Okabe and Ito's, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY_BLUE, VERMILION, YELLOW = "#56b4e9", "#d55e00", "#f0e442"

# For lines and markers, among which yellow would be too faint.
LINE_COLOURS = (BLUE, ORANGE, GREEN, PINK, VERMILION, SKY_BLUE, "#333333")
# For areas, such as the classes in the picture of a tree.
FILL_COLOURS = (
    *(BLUE, ORANGE, GREEN, PINK, SKY_BLUE, VERMILION, YELLOW, "#332288", "#999933", "#882255"),
    *("#44aa99", "#aa4499", "#117733", "#ee8866", "#6699cc", "#661100", "#bbcc33", "#ffaabb"),
    *("#555555", "#99ddff"),
)
