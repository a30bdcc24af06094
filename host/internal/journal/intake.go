package journal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// IntakeFiles, in the data folder, are part of a SQLite database until its host
// stops cleanly. A copy of a running host reads them first.
var IntakeFiles = [2]string{store.File + "-intake-0", store.File + "-intake-1"}

// The intake moves on to its other file at intakeFileSize or, while that one is
// not yet committed, waits for it at maxIntakeFileSize.
const (
	intakeFileSize    = 4 << 20
	maxIntakeFileSize = 2 * intakeFileSize
)

// overlappingSyncs lets a group start its sync while the one before waits for the disk.
const overlappingSyncs = 2

// A record is one pack. Its header holds, in little-endian order, the CRC-32C of
// all that follows, the first id, and the lengths of the pack's JSON and data.
// A file is records from offset 0, up to the first that does not check.
const (
	offsetFirst, offsetJSONLength, offsetDataLength = 4, 12, 16
	headerSize                                      = 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// intake holds the packs that are acknowledged but not yet in the database. One
// write and one sync store a group, where a SQLite commit would write a page of
// every table and index. A file is overwritten once all of it is committed.
type intake struct {
	current, other *intakeFile
	// last is the id of the latest receipt.
	last int64
	// doubtful is set while current may end in records that were refused. Their ids
	// will be given again, so they must be overwritten before other is used.
	doubtful bool
	buffer   bytes.Buffer
}

type intakeFile struct {
	path string
	// handles has one for each slot, from the first write on. Linux reports a failed
	// write-back once to each, so that no sync takes the news from another.
	handles []*os.File
	size    int64
	last    int64
}

// openIntake also returns the packs that follow the id committed.
func openIntake(folder string, committed int64) (*intake, []*pack, error) {
	var files [2]intakeFile
	var found [2][]*pack
	for i, name := range IntakeFiles {
		files[i].path = filepath.Join(folder, name)
		content, err := os.ReadFile(files[i].path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		found[i] = readRecords(content)
	}
	in := &intake{current: &files[0], other: &files[1], last: committed}
	var recovered []*pack
	all := slices.Concat(found[:]...)
	slices.SortFunc(all, func(a, b *pack) int { return cmp.Compare(a.first, b.first) })
	for _, p := range all {
		if p.first == in.last+1 {
			recovered, in.last = append(recovered, p), p.last()
		}
	}
	for i := range files {
		if slices.ContainsFunc(found[i], func(p *pack) bool { return p.first > committed && p.first <= in.last }) {
			files[i].size, files[i].last = maxIntakeFileSize, in.last
		} else if err := files[i].remove(); err != nil {
			return nil, nil, err
		}
	}
	return in, recovered, nil
}

func readRecords(content []byte) (packs []*pack) {
	for len(content) >= headerSize {
		dataStart := headerSize + int64(binary.LittleEndian.Uint32(content[offsetJSONLength:]))
		end := dataStart + int64(binary.LittleEndian.Uint32(content[offsetDataLength:]))
		p := &pack{first: int64(binary.LittleEndian.Uint64(content[offsetFirst:]))}
		if end > int64(len(content)) || crc32.Checksum(content[offsetFirst:end], castagnoli) != binary.LittleEndian.Uint32(content) ||
			api.Unmarshal(content[headerSize:dataStart], p) != nil {
			break
		}
		p.data, content = content[dataStart:end], content[end:]
		packs = append(packs, p)
	}
	return packs
}

// otherIsFree reports whether the file that is not in use may be overwritten.
func (in *intake) otherIsFree(committed int64) bool { return in.other.last <= committed }

// full reports whether append must wait for more than the id committed.
func (in *intake) full(committed int64) bool {
	return in.current.size >= maxIntakeFileSize && in.current.last > committed && !in.otherIsFree(committed)
}

// append gives the packs their ids, and writes them to the current file.
func (in *intake) append(packs []*pack, committed int64) error {
	if in.current.size >= intakeFileSize && in.current.last > committed && in.otherIsFree(committed) && !in.doubtful {
		in.current, in.other = in.other, in.current
	}
	if in.current.last <= committed {
		in.current.size = 0
	}
	if in.buffer.Reset(); in.buffer.Cap() > intakeFileSize {
		in.buffer = bytes.Buffer{}
	}
	last := in.last
	for _, p := range packs {
		p.first, p.offset = last+1, in.current.size+int64(in.buffer.Len())
		last = p.last()
		if err := appendRecord(&in.buffer, p); err != nil {
			return err
		}
	}
	size := in.buffer.Len()
	// A blank header keeps what the file held before from being read as records.
	in.buffer.Write(make([]byte, headerSize))
	err := in.current.write(in.buffer.Bytes())
	if in.doubtful = err != nil; err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	in.last, in.current.last, in.current.size = last, last, in.current.size+int64(size)
	return nil
}

// retract gives up a pack of the current file, and all that follow it.
func (in *intake) retract(p *pack) {
	in.last, in.current.last, in.current.size, in.doubtful = p.first-1, p.first-1, p.offset, true
}

func appendRecord(buffer *bytes.Buffer, p *pack) error {
	start := buffer.Len()
	buffer.Write(make([]byte, headerSize))
	if err := json.MarshalWrite(buffer, p, api.JSONOptions); err != nil {
		return err
	}
	jsonLength := buffer.Len() - start - headerSize
	buffer.Write(p.data)
	record := buffer.Bytes()[start:]
	binary.LittleEndian.PutUint64(record[offsetFirst:], uint64(p.first))
	binary.LittleEndian.PutUint32(record[offsetJSONLength:], uint32(jsonLength))
	binary.LittleEndian.PutUint32(record[offsetDataLength:], uint32(len(p.data)))
	binary.LittleEndian.PutUint32(record, crc32.Checksum(record[offsetFirst:], castagnoli))
	return nil
}

// close removes the files that hold nothing beyond the id committed.
func (in *intake) close(committed int64) (err error) {
	for _, f := range []*intakeFile{in.current, in.other} {
		if err = errors.Join(err, f.close()); f.last <= committed {
			err = errors.Join(err, f.remove())
		}
	}
	return err
}

func (f *intakeFile) write(records []byte) error {
	if f.handles == nil {
		if err := f.open(); err != nil {
			return errors.Join(err, f.close())
		}
	}
	_, err := f.handles[0].WriteAt(records, f.size)
	return err
}

func (f *intakeFile) open() error {
	for range overlappingSyncs {
		handle, err := os.OpenFile(f.path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		f.handles = append(f.handles, handle)
	}
	return store.Sync(filepath.Dir(f.path))
}

// sync may run beside a write, and beside another slot's sync.
func (f *intakeFile) sync(slot int) error {
	if err := syncData(f.handles[slot]); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

func (f *intakeFile) close() (err error) {
	for _, handle := range f.handles {
		err = errors.Join(err, handle.Close())
	}
	f.handles = nil
	return err
}

func (f *intakeFile) remove() error { return os.RemoveAll(f.path) }
