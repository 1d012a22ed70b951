package store

import (
	"os"

	"github.com/gofrs/flock"

	"killchain/internal/input"
)

// Lock keeps a second command from paying for the same experiment's runs. The
// system drops the lock if the process dies.
func (s *Store) Lock(experiment string) (unlock func(), err error) {
	lock := flock.New(s.path + "-" + experiment + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, s.explain(err)
	}
	if !locked {
		return nil, input.Place{Name: s.path}.Problem("let that command finish", "another command is running experiment %s", experiment)
	}
	return func() {
		// Tidying only: the runs' own unique index still refuses a double.
		_ = lock.Unlock()
		_ = os.Remove(lock.Path())
	}, nil
}
