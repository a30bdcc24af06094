package sandbox

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapFromFile moves machine code to a nameless file in dir, at the same address.
// As with any program, only the parts that run then need to be in memory. If
// the disk is full or mounted noexec, the code stays as it is.
func mapFromFile(code []byte, dir string) error {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(code); err != nil {
		return err
	}
	// Left alone, the kernel would write all modules at once, ahead of the journal's syncs.
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
	_, err = unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(unsafe.SliceData(code)), uintptr(len(code)),
		unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}
