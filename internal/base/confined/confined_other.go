//go:build !linux

package confined

import "os"

func opener(root *os.Root) func(name string) (*os.File, error) {
	return func(name string) (*os.File, error) { return root.OpenFile(name, readAtOnce, 0) }
}
