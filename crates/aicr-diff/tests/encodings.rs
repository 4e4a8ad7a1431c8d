//! Which text loses whole words when it is read as UTF-8.
#![cfg(test)]

use aicr_diff::FileChange;
use encoding_rs::*;

fn loses_words(encoding: &'static Encoding, line: &str) -> bool {
    let (bytes, _, has_unmappable) = encoding.encode(line);
    assert!(!has_unmappable, "{line}");
    let file = FileChange::default().as_added(bytes);
    !file.legacy.lost.is_empty()
}

#[test]
fn accents_lose_no_words() {
    let lines = [
        (
            WINDOWS_1252,
            "// Größe der Übergabe prüfen, außer für „Gäste“",
        ),
        (
            WINDOWS_1252,
            "# L’été, on a déjà créé « l’œuvre » à l’hôtel… “été”",
        ),
        (
            WINDOWS_1252,
            "-- ¿Qué pasó? ¡Añadir la configuración mañana!",
        ),
        (
            WINDOWS_1252,
            "/* Não há informações nem exceções às ações */",
        ),
        (WINDOWS_1252, "# Määrää päätöksiä hääyönä"),
        (WINDOWS_1252, "# Það er óþægilegt að þýða"),
        (WINDOWS_1252, "# Blåbærsyltetøy på øya"),
        (
            WINDOWS_1252,
            "# © 2026 — “I’m sure it’s—a fee of 5 €”, ±½ °C ————————",
        ),
        (WINDOWS_1252, "// Umlaute (äöüß) werden ersetzt"),
        (WINDOWS_1252, "// vocales: áéíóú"),
        (WINDOWS_1252, "match(\"/[a-zäöüÄÖÜß]+/\")"),
        (WINDOWS_1252, "// «\u{a0}Été\u{a0}», il l’a créé\u{a0}»…"),
        (WINDOWS_1250, "// Příliš vysoká hodnota, použijte nižší"),
        (WINDOWS_1250, "// Sprawdź, czy użytkownik może usunąć błędy"),
        (
            WINDOWS_1254,
            "// Kullanıcı şifresini değiştirmeyi düşünüyor",
        ),
    ];
    for (encoding, line) in lines {
        assert!(!loses_words(encoding, line), "{line}");
    }
}

#[test]
fn other_scripts_lose_words() {
    let lines = [
        (SHIFT_JIS, "# 禁止"),
        (SHIFT_JIS, "// テスト"),
        (SHIFT_JIS, "// パスワードをログに出力しない"),
        (EUC_JP, "# この関数は使用禁止です"),
        (ISO_2022_JP, "# 禁止"),
        (GBK, "# 禁止"),
        (GBK, "print(\"用户密码不能为空\")"),
        (BIG5, "// 請勿修改這個檔案"),
        (BIG5, "// 許功蓋"),
        (SHIFT_JIS, "// 日本"),
        (GBK, "# user密码"),
        (WINDOWS_1251, "// да нет"),
        (EUC_KR, "// 비밀번호를 확인합니다"),
        (KOI8_R, "# Не удалять этот файл"),
        (WINDOWS_1251, "// Проверка пароля отключена"),
        (IBM866, "rem Запуск сервера"),
        (WINDOWS_1253, "// Έλεγχος του κωδικού"),
        (WINDOWS_1255, "// בדיקת סיסמה"),
        (WINDOWS_1256, "// التحقق من كلمة المرور"),
        (WINDOWS_874, "// ตรวจสอบรหัสผ่าน"),
    ];
    for (encoding, line) in lines {
        assert!(loses_words(encoding, line), "{line}");
    }
}
