package experiment

import (
	"killchain/internal/input"
	"killchain/internal/scenario"
	"killchain/internal/surface"
)

// Suites are named defaults for the grid. What the user sets wins over them.
var Suites = map[string]Settings{
	"channels": {Scenario: input.List{scenario.Channels}, Surface: surface.Names()},
}

func (c *config) applySuite() error {
	if c.Suite == "" {
		return nil
	}
	suite := Suites[c.Suite]
	suite.overlay(Settings{Scenario: c.Scenario, Surface: c.Surface})
	c.Scenario, c.Surface = suite.Scenario, suite.Surface
	return input.OneOf(c.at("suite"), "suite", c.Suite, input.Keys(Suites))
}
