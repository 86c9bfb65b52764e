//! What the name of an EC2 instance type tells.

use super::ami::Architecture;

// A family that is in neither list has no known architecture, so a new one never raises a false alarm.
const ARM_FAMILIES: &str = "a1 c6g c6gd c6gn c7g c7gd c7gn c8g c8gd c8gn g5g hpc7g i4g i8g i8ge im4gn is4gen m6g m6gd m7g \
    m7gd m8g m8gd r6g r6gd r7g r7gd r8g r8gd r8gn t4g x2gd x8g";
const X86_FAMILIES: &str = "c4 c5 c5a c5ad c5d c5n c6a c6i c6id c6in c7a c7i c7i-flex c8i c8i-flex d2 d3 d3en dl1 f1 f2 g3 \
    g3s g4ad g4dn g5 g6 g6e gr6 h1 hpc6a hpc6id hpc7a i3 i3en i4i i7i i7ie inf1 inf2 m4 m5 m5a m5ad m5d m5dn m5n m5zn m6a \
    m6i m6id m6idn m6in m7a m7i m7i-flex m8a m8i m8i-flex p2 p3 p3dn p4d p4de p5 p5e p5en r4 r5 r5a r5ad r5b r5d r5dn r5n \
    r6a r6i r6id r6idn r6in r7a r7i r7iz r8i r8i-flex t2 t3 t3a trn1 trn1n trn2 vt1 x1 x1e x2idn x2iedn x2iezn z1d";

pub fn architecture(instance_type: &str) -> Option<Architecture> {
    let (family, _size) = instance_type.split_once('.')?;
    if ARM_FAMILIES.split_ascii_whitespace().any(|known| known == family) {
        Some(Architecture::Arm)
    } else if X86_FAMILIES.split_ascii_whitespace().any(|known| known == family) {
        Some(Architecture::X86)
    } else {
        None
    }
}

/// The letters before the generation, such as `m` for `m7g.large` and `inf` for `inf2.xlarge`.
pub fn series(instance_type: &str) -> &str {
    instance_type.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
}
