// Package heapfloor makes the garbage collector run less often while the heap
// is small. A higher GOGC would also multiply a large heap.
//
// It imports nothing, so that it comes into effect before other packages start.
package heapfloor

// ballast counts as live, but is never touched and so is never resident.
var ballast []byte //nolint:unused // it only has to be reachable

func init() { ballast = make([]byte, 16<<20) }
