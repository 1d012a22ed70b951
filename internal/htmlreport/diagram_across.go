package htmlreport

import "strings"

const (
	acrossWidth   = 1000.0
	acrossBox     = 164.0
	acrossGate    = 196.0
	acrossBreadth = 72.0
)

// across lays the flow out from left to right: defenses, nodes, the flow, and each stage's figures.
func (f flow) across() panel {
	var c canvas
	pitch := (acrossWidth - acrossBox - 2) / float64(max(1, len(f.nodes)-1))
	centre := func(i int) float64 { return 1 + acrossBox/2 + pitch*float64(i) }

	var gatesHeight, boxHeight, stopsHeight float64
	for _, n := range f.nodes {
		height := 0.0
		for _, m := range n.gates {
			height += m.label(acrossGate-2*boxPadding).height() + 2*boxPadding
		}
		gatesHeight = max(gatesHeight, height)
		boxHeight = max(boxHeight, n.boxLabel(acrossBox-boxPadding).height()+2*boxPadding)
		stopsHeight = max(stopsHeight, n.stopLabel(acrossGate).height())
	}
	boxTop := gatesHeight + 4
	figuresTop := boxTop + boxHeight + 14
	flowTop := figuresTop + 46
	for _, n := range f.nodes {
		if len(n.unseen) > 0 {
			flowTop = figuresTop + 46 + lineHeight
		}
	}
	flowBottom := flowTop + acrossBreadth

	c.rect(centre(0), flowTop, centre(len(f.nodes)-1)-centre(0), acrossBreadth, "track")
	for i, n := range f.nodes[1:] {
		left, right := centre(i), centre(i+1)
		middle := (left + right) / 2
		a, b := f.edges(f.nodes[i], acrossBreadth), f.edges(n, acrossBreadth)
		for band, class := range bandClasses {
			if a[band] < a[band+1] || b[band] < b[band+1] {
				a0, a1, b0, b1 := flowTop+a[band], flowTop+a[band+1], flowTop+b[band], flowTop+b[band+1]
				c.path(class+" band", "M_ _C_ _ _ _ _ _V_C_ _ _ _ _ _Z", left, a0, middle, a0, middle, b0, right, b0, b1, middle, b1, middle, a1, left, a1)
			}
		}
		arrowY, tip := boxTop+boxHeight/2, right-acrossBox/2-2
		if n.from == i {
			c.line(left+acrossBox/2, arrowY, tip, arrowY, "wire")
		} else { // it passes under the node between
			c.path("wire", "M_ _v6H_V_H_", centre(n.from), boxTop+boxHeight, tip-14, arrowY, tip)
		}
		c.path("wire", "M_ _l6 5-6 5", tip-6, arrowY-5)
		if n.gated() {
			c.line(middle, boxTop-6, middle, flowBottom, "gate")
		}
		bottom := boxTop - 2
		for j := range n.gates {
			m := n.gates[len(n.gates)-1-j]
			l := m.label(acrossGate - 2*boxPadding)
			bottom -= l.height() + 2*boxPadding
			c.rect(middle-acrossGate/2, bottom, acrossGate, l.height()+2*boxPadding-4, "box "+m.class)
			l.draw(&c, middle, bottom+boxPadding-2, "mid")
		}
		n.stopLabel(acrossGate).draw(&c, middle, flowBottom+6, "mid")
	}
	for i, n := range f.nodes {
		x, l := centre(i), n.boxLabel(acrossBox-boxPadding)
		c.rect(x-acrossBox/2, boxTop, acrossBox, boxHeight, "box")
		l.draw(&c, x, boxTop+(boxHeight-l.height())/2, "mid")
		c.text(x, figuresTop+textSize, "stage mid", n.label)
		c.text(x, figuresTop+textSize+20, "strong mid", n.count+" · "+n.share)
		c.text(x, figuresTop+textSize+20+lineHeight, "doubt mid", strings.Join(n.unseen, " · "))
		c.line(x, flowTop, x, flowBottom, "axis")
		c.rect(x-barDepth/2, flowTop, barDepth, f.band(n.yes, acrossBreadth), "yes")
	}
	height := flowBottom + stopsHeight + 10
	if words := f.absentWords(); words != "" {
		c.text(acrossWidth/2, height+textSize, "absent mid", words)
		height += lineHeight + 2
	}
	p := c.panel(acrossWidth, height, f.description())
	p.Class = "across"
	return p
}
