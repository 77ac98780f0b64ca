package release

import "fmt"

// ChecksumsFile lies beside the archives, and lists them as `sha256sum --check` reads it.
const ChecksumsFile = "checksums.txt"

// ArchiveFolder is the one folder in a release's archive of programs.
func ArchiveFolder(version, system, arch string) string {
	return fmt.Sprintf("%s_%s_%s_%s", Name, version, system, arch)
}

// ArchiveName is the name of that archive. One for Linux holds every program of a local cluster.
func ArchiveName(version, system, arch string) string {
	return ArchiveFolder(version, system, arch) + ".tar.gz"
}
