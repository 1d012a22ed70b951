package cli

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"killchain/internal/input"
)

// replaceFile streams into a file beside name and then renames it, so that a
// failure leaves what was there.
func replaceFile(name string, write func(io.Writer) error) error {
	err := writeBeside(name, write)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return input.Place{Name: name}.Problem("", "can't be written: %v", failed.Err)
	}
	return err
}

func writeBeside(name string, write func(io.Writer) error) error {
	earlier, err := os.Stat(name)
	if err == nil && !earlier.Mode().IsRegular() { // a pipe or a device must not be renamed over
		return writeOpened(name, os.O_WRONLY, 0, write)
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	mode := fs.FileMode(0o666)
	if earlier != nil {
		mode = earlier.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(name), ".killchain-"+rand.Text())
	defer func() { _ = os.Remove(draft) }() // it is gone if all went well
	if err := writeOpened(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode, write); err != nil {
		return err
	}
	return os.Rename(draft, name)
}

func writeOpened(name string, flags int, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, flags, mode)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return cmp.Or(write(buffered), buffered.Flush(), file.Close())
}
