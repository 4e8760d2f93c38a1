# SPDX-License-Identifier: GPL-2.0
#
# For "chart". The background is clear, and the colours read on white and on black.

ink = '#7d8590'
set terminal svg size 860,340 font 'sans-serif,13' noenhanced
set datafile missing '-'
set multiplot
set border 0
unset xtics
set ytics scale 0 textcolor rgb ink
set yrange [3.5:-0.5]
set style fill solid noborder
set tmargin at screen 0.88
set bmargin at screen 0.11

# Bar i of a shape, and its figure.
bar = 'using (0):0:(0):(column(i + 1)):(y(i) - 0.12):(y(i) + 0.12):ytic(1) with boxxyerror'
figure = 'using (column(i + 1)):(y(i)):(sprintf("%.0f", column(i + 1))) with labels left offset 0.3,0 font ",11" textcolor rgb ink notitle'
name(i) = word('"stock, events per CPU" "stock, BPF back end" "scoped events"', i)
set linetype 1 linecolor rgb '#8c959f'
set linetype 2 linecolor rgb '#d9822b'
set linetype 3 linecolor rgb '#2f81f7'

set key at screen 0.5,0.05 center center vertical maxrows 1 reverse Left samplen 1 textcolor rgb ink
set lmargin at screen 0.16
set rmargin at screen 0.49
set xrange [0:*] noextend
set title unit.' added to a cgroup switch, '.machine textcolor rgb ink offset -2,-0.5
y(i) = column(0) + (i - 2) * 0.27
plot for [i = 1:3] $cgroup @bar linetype i title name(i), for [i = 1:3] $cgroup @figure

unset key
set lmargin at screen 0.68
set rmargin at screen 0.94
set title unit.' added to a BPF run, '.machine offset -3,-0.5
y(i) = column(0) + (i - 2.5) * 0.27
plot for [i = 2:3] $bpf @bar linetype i, for [i = 2:3] $bpf @figure
unset multiplot
