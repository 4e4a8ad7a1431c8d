//! What a file's name says about its content.

/// Files that are run or compiled whatever else they hold.
const SOURCE: &str = "bash bat c cc cjs cmd cpp cs go gradle groovy h html java js jsx kt lua \
    mjs php pl ps1 py rb rs sh sql swift tf ts tsx yaml yml zsh";

/// Formats that are never written as text.
const BINARY: [&str; 8] = [
    // Pictures
    "ai avif bmp cur dds exr gif hdr heic icns ico jp2 jpeg jpg jxl ktx2 png psd raw tga tif \
     tiff webp xcf",
    // Sound and film
    "aac aif aiff avi flac m4a m4v mid mkv mov mp3 mp4 mpeg mpg ogg ogv opus pcm wav webm wma \
     wmv",
    // Fonts
    "eot otf ttc ttf woff woff2",
    // Documents
    "doc docx epub odg odp ods odt pdf ppt pptx sketch vsdx xls xlsx",
    // Archives and packages
    "7z aab aar apk br bz2 cab deb dmg ear egg gem gz img ipa iso jar lz4 msi nupkg rar rpm tar \
     tgz war whl xz zip zst",
    // Compiled code and resources
    "a bin car class dex dll dylib elf exe lib mo nib node o pdb pyc pyd qm rlib so wasm",
    // Data, models and key stores
    "arrow avro ckpt db der ds_store feather gguf h5 hdf5 jks joblib keystore lockb mmdb npy npz \
     onnx orc p12 parquet pb pfx pickle pkl pt pth safetensors sqlite sqlite3 tflite",
    // Scenes
    "blend fbx glb uasset umap unitypackage usdz",
];

pub(crate) fn is_source(path: &str) -> bool {
    is_listed(path, SOURCE)
}

pub(crate) fn is_typescript_or_film(path: &str) -> bool {
    is_listed(path, "mts ts")
}

pub(crate) fn is_binary(path: &str) -> bool {
    BINARY.iter().any(|list| is_listed(path, list))
}

fn is_listed(path: &str, list: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else {
        return false;
    };
    list.split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(extension))
}
