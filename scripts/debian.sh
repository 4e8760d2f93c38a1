# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Boot the x86-64 kernel of a Debian release, with our root.

. "$TOP/scripts/apt.sh"

# fetch_debian SUITE: that release's kernel, and an initramfs that reaches our root.
fetch_debian()
{
	local dir=$CACHE/debian-$1 image deb release

	rm -rf "$dir.new"
	apt_init "$dir.new/apt" amd64 "deb $1"
	cd "$dir.new" || exit
	image=$(apt-cache -c apt/apt.conf depends linux-image-amd64 | awk '/Depends:/ { print $2 }')
	"${APT[@]}" download "$image" busybox-static
	# Debian 13 has these under /usr, and the earlier releases do not.
	mkdir -p files/usr/{bin,lib}
	ln -s usr/{bin,lib} files
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C files --no-same-owner --keep-directory-symlink
	done

	release=${image#linux-image-}
	mkdir -p initramfs/{modules,root}
	mv "files/boot/vmlinuz-$release" vmlinuz
	mv files/bin/busybox initramfs
	# shellcheck disable=SC2016
	"$TOP/scripts/in-root" env -C "/cache/debian-$1.new" bash -eo pipefail -c '
		depmod -b files "$0"
		modprobe -d files -S "$0" -a --show-depends virtio_pci 9pnet_virtio 9p |
			awk "/^insmod/ && !seen[\$2]++ { print \$2 }" >modules
		xargs cp -t initramfs/modules <modules
		sed "s|.*/||" modules >initramfs/modules/order
		cd initramfs && find . | cpio -o -H newc -R 0:0 >../base.cpio' "$release"
	rm -rf apt files initramfs modules ./*.deb
	mv "$dir.new" "$dir"
}

need_debian()
{
	[[ -d $CACHE/debian-$1 ]] || stage "fetch-$1" "Fetching the kernel of $1" fetch_debian "$1"
}

# boot_debian SUITE SCRIPT [ARGUMENT...]: run a script, with its folder as /work.
# Debian's kernels find virtio devices only on PCI, which scripts/run does not have.
boot_debian()
{
	local dir=/cache/debian-$1 options=security_model=none,multidevs=remap
	local -x WORK=${2%/*}

	cp "$TOP/scripts/guest/debian-init" "$WORK/init"
	"$TOP/scripts/in-root" env -C /work bash -c \
		"{ cat $dir/base.cpio; echo init | cpio -o -H newc -R 0:0; } >initrd"
	"$TOP/scripts/in-root" timeout 900 qemu-system-x86_64 -nodefaults -no-reboot -display none \
		-accel tcg -cpu max,la57=off -m 2G -smp 2 -serial stdio \
		-kernel "$dir/vmlinuz" -initrd /work/initrd \
		-append "console=ttyS0 panic=-1 quiet mitigations=off tsc=reliable tsc_early_khz=2000000 no_timer_check -- /work/${2##*/} ${*:3}" \
		-virtfs "local,path=/cache/$(basename "$(root_dir x86_64)"),mount_tag=root,readonly=on,$options" \
		-virtfs "local,path=/work,mount_tag=work,$options"
}
