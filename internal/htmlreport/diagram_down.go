package htmlreport

import "strings"

const (
	downWidth   = 320.0
	downBreadth = 64.0
	downLeft    = downBreadth + 18 // of the text
	downText    = downWidth - downLeft - 2*boxPadding
)

// down lays the flow out from top to bottom, for a narrow page.
func (f flow) down() panel {
	var c, front canvas
	var y, last float64
	for i, n := range f.nodes {
		for _, m := range n.gates {
			l := m.label(downText)
			if !strings.HasSuffix(m.class, "aside") {
				front.line(0, y+lineHeight, downLeft, y+lineHeight, "gate")
			}
			front.rect(downLeft, y, downWidth-downLeft-1, l.height()+boxPadding, "box "+m.class)
			l.draw(&front, downLeft+boxPadding, y+boxPadding/2, "")
			y += l.height() + boxPadding + 6
		}
		stops := n.stopLabel(downText)
		stops.draw(&front, downLeft+boxPadding, y, "")
		y += stops.height() + 6

		l := label{{"stage", n.label}}.with("strong", n.count+" · "+n.share, downText, 2).with("doubt", strings.Join(n.unseen, " · "), downText, 2)
		l = append(l, n.boxLabel(downText)...)
		front.rect(downLeft, y, downWidth-downLeft-1, l.height()+2*boxPadding, "box")
		l.draw(&front, downLeft+boxPadding, y+boxPadding, "")
		at := y + lineHeight
		front.line(0, at, downLeft, at, "axis")
		front.rect(0, at-barDepth/2, f.band(n.yes, downBreadth), barDepth, "yes")
		if i > 0 {
			c.rect(0, last, downBreadth, at-last, "track")
			a, b, middle := f.edges(f.nodes[i-1], downBreadth), f.edges(n, downBreadth), (last+at)/2
			for band, class := range bandClasses {
				if a[band] < a[band+1] || b[band] < b[band+1] {
					a0, a1, b0, b1 := a[band], a[band+1], b[band], b[band+1]
					c.path(class+" band", "M_ _C_ _ _ _ _ _H_C_ _ _ _ _ _Z", a0, last, a0, middle, b0, middle, b0, at, b1, b1, middle, a1, middle, a1, last)
				}
			}
		}
		last, y = at, y+l.height()+2*boxPadding+8
	}
	c.b.WriteString(front.b.String())
	absent := label{}.with("absent", f.absentWords(), downWidth, 3)
	absent.draw(&c, 0, y, "")
	p := c.panel(downWidth, y+absent.height(), f.description())
	p.Class = "down"
	return p
}
