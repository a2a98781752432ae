package journal

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
)

// format is the version of the journal file: a gob stream of one header, then its entries.
const format = 1

type header struct {
	Format         int
	Entries        int
	Folders, Prune []string
}

type checksum = [sha256.Size]byte

// noFile stands for the checksum of a file that does not exist.
var noFile checksum

type entry struct {
	Path string
	// Before lets recovery tell the old content from a later edit.
	Before  checksum
	Deleted bool
	After   []byte
}

func (b Batch) encode(file io.Writer) error {
	buffered := bufio.NewWriterSize(file, 256<<10)
	encoder := gob.NewEncoder(buffered)
	if err := encoder.Encode(header{format, len(b.Changes), b.Folders, b.Prune}); err != nil {
		return err
	}
	for _, change := range b.Changes {
		record := entry{Path: change.Path, Deleted: change.After == nil, After: change.After}
		if change.Before != nil {
			record.Before = sha256.Sum256(change.Before)
		}
		if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// decode returns a batch whose changes have no Before, and the checksum of each in its place.
func decode(file io.Reader) (Batch, []checksum, error) {
	decoder := gob.NewDecoder(file)
	var head header
	if err := decoder.Decode(&head); err != nil {
		return Batch{}, nil, damaged(err)
	}
	if head.Format != format {
		return Batch{}, nil, fmt.Errorf("it has format %d; run the newer rcf that wrote it", head.Format)
	}
	batch := Batch{Folders: head.Folders, Prune: head.Prune}
	var sums []checksum
	for range head.Entries {
		var record entry
		if err := decoder.Decode(&record); err != nil {
			return Batch{}, nil, damaged(err)
		}
		if record.After == nil && !record.Deleted {
			record.After = []byte{}
		}
		batch.Changes = append(batch.Changes, Change{Path: record.Path, After: record.After})
		sums = append(sums, record.Before)
	}
	return batch, sums, nil
}

func damaged(err error) error {
	return fmt.Errorf("it is damaged (%w); restore rcf/ from version control, then delete the journal", err)
}
