# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Debian's packages, unpacked into a cache outside the checkout instead of being installed.

top=$(realpath "${BASH_SOURCE[0]%/*}/../..")
cache=$(realpath -m "${KPOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kpool}")

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }
host_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# cached ENTRY VERSION FILL [ARG...]
# Runs FILL in an empty $cache/ENTRY, unless that already holds VERSION. The stamp is written
# last, so an interrupted FILL starts afresh.
cached() (
	local dir=$cache/$1 version=$2

	shift 2
	is_current() { [[ -f $dir/.stamp && $(<"$dir/.stamp") == "$version" ]]; }
	is_current && return
	mkdir -p "$cache"
	exec {lock}>"$dir.lock"
	flock "$lock"
	is_current && return

	"$top/tools/setup" kernel
	rm -rf "$dir"
	mkdir "$dir"
	cd "$dir" || exit
	"$@" >&2
	rm -rf .apt
	echo "$version" >.stamp
)

# Debian's archive, through an apt state of our own in ./.apt

# mirror LABEL HOST_SUITE: the second query serves a host that has never run apt-get update.
mirror() {
	# shellcheck disable=SC2016 # apt expands it
	local query=(apt-get indextargets --format '$(REPO_URI)' 'Component: main')

	{
		"${query[@]}" "Label: $1"
		"${query[@]}" --no-release-info "Release: $2"
	} | sed -n 1p
}

# apt_open SUITE [ARCHITECTURE]
apt_open() {
	local suite=$1 base=${1%-backports} main security
	local deb='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	grep -qx ID=debian /etc/os-release || die "only Debian can fetch this"
	main=$(mirror Debian "$(host_codename)")
	[[ $main ]] || die "apt's sources name no Debian mirror"
	security=$(mirror Debian-Security "$(host_codename)-security")

	mkdir -p .apt/{lists/partial,archives/partial,empty}
	touch .apt/status
	{
		echo "$deb $main $base main"
		echo "$deb ${security:-${main%/}-security} $base-security main"
		[[ $suite == "$base" ]] || echo "$deb $main $suite main"
	} >.apt/sources.list
	printf '%s\n' 'Package: *' "Pin: release n=$base-backports" 'Pin-Priority: 500' >.apt/pins
	cat >.apt/config <<-EOF
	#clear APT::Update;
	#clear APT::Default-Release;
	#clear APT::Architectures;
	APT { Architecture "${2:-amd64}"; Install-Recommends "false"; Sandbox::User "$(id -un)"; };
	Acquire { Languages "none"; Retries "3"; };
	Dir::Cache "$PWD/.apt";
	Dir::State { "$PWD/.apt"; Lists "$PWD/.apt/lists"; Status "$PWD/.apt/status"; };
	Dir::Etc { SourceList "$PWD/.apt/sources.list"; SourceParts "$PWD/.apt/empty"; };
	Dir::Etc { Preferences "$PWD/.apt/pins"; PreferencesParts "$PWD/.apt/empty"; };
	EOF
	apt-get -c .apt/config -qq update --error-on=any
}

# apt_unpack DIR PACKAGE...: no maintainer script runs, so nothing outside DIR changes.
apt_unpack() {
	local dir=$1 deb

	shift
	(cd .apt/archives && apt-get -c ../config -qq download "$@")
	mkdir -p "$dir"
	for deb in .apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$dir" --keep-directory-symlink
		rm "$deb"
	done
}

# apt_source DIR SOURCE_PACKAGE: upstream's tree, without Debian's patches.
apt_source() {
	sed -i 'p; s/^deb /deb-src /' .apt/sources.list
	apt-get -c .apt/config -qq update --error-on=any
	(cd .apt/archives && apt-get -c ../config -qq source --download-only "$2")
	mkdir -p "$1"
	tar -x -C "$1" --strip-components=1 --no-same-owner -f .apt/archives/"$2"_*.orig.tar.?z
}

# Prints the packages and all that they depend on.
apt_closure() {
	apt-get -c .apt/config -s install "$@" | awk '$1 == "Inst" { print $2 }'
}

merge_usr() {
	mkdir -p usr/{bin,sbin,lib,lib64}
	ln -s usr/{bin,sbin,lib,lib64} .
}
