// No Go code lives here. This file keeps `go ./...` out of the examples'
// installed dependencies, some of which ship Go packages.
module examples
